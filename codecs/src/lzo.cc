// hadoop-lzo's LzoCodec: LZO1X blocks in Hadoop's framing.
#include "factories.h"
#include "hadoop_framing.h"
#include "lzo_blocks.h"

namespace spillway::codecs {
namespace {

std::unique_ptr<StreamDecoder> make_lzo_decoder(const DecoderOptions& options) {
  return std::make_unique<HadoopDecoder>(options, LzoBlocks::expand);
}

std::unique_ptr<PieceFormat> make_format(int level, Framing /*framing*/) {
  return std::make_unique<HadoopFormat>(std::make_unique<LzoBlocks>(level),
                                        LzoBlocks::hadoop_block_bytes);
}

constexpr CodecFactories factories{
    .block_codec = make<LzoBlocks>, .decoder = make_lzo_decoder, .piece_format = make_format};

}  // namespace

constinit Codec lzo_codec{.name = "lzo",
                          .id = 7,
                          .extensions = {".lzo_deflate"},
                          .hadoop_classes = {"com.hadoop.compression.lzo.LzoCodec"},
                          .levels = {.least = 1, .most = 9, .usual = 3, .fast = 1}};

void install_lzo(const LzoLibrary& library) {
  LzoBlocks::library = library;
  lzo_codec.factories = &factories;
  enable_lzop();
}

}  // namespace spillway::codecs
