// hadoop-lzo's LzoCodec: LZO1X blocks in Hadoop's framing.
#include "factories.h"

#ifdef SPILLWAY_LZO
#include "hadoop_framing.h"
#include "lzo_blocks.h"
#endif

namespace spillway::codecs {
namespace {

#ifdef SPILLWAY_LZO
std::unique_ptr<StreamDecoder> make_lzo_decoder(const DecoderOptions& options) {
  return std::make_unique<HadoopDecoder>(options, LzoBlocks::expand);
}

std::unique_ptr<PieceFormat> make_format(int level, Framing /*framing*/) {
  return std::make_unique<HadoopFormat>(std::make_unique<LzoBlocks>(level),
                                        LzoBlocks::hadoop_block_bytes);
}

constexpr CodecFactories lzo_factories{
    .block_codec = make<LzoBlocks>, .decoder = make_lzo_decoder, .piece_format = make_format};
constexpr const CodecFactories* factories = &lzo_factories;
#else
constexpr const CodecFactories* factories = nullptr;
#endif

}  // namespace

extern constexpr Codec lzo_codec{.name = "lzo",
                                 .id = 7,
                                 .extensions = {".lzo_deflate"},
                                 .hadoop_classes = {"com.hadoop.compression.lzo.LzoCodec"},
                                 .levels = {.least = 1, .most = 9, .usual = 3, .fast = 1},
                                 .factories = factories};

}  // namespace spillway::codecs
