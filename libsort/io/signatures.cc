#include "libsort/io/signatures.h"

#include <libdeflate.h>

#include <algorithm>
#include <new>

namespace spillway {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExportRows = "export its rows as CSV";
constexpr std::string_view kUnpack = "unpack it, and name the files in it";
constexpr std::string_view kZip = "a zip archive or a spreadsheet";
constexpr std::string_view kUnzip = "pipe it from unzip -p, or save the sheet as CSV";

constexpr BinaryFormat kContainers[] = {
    {"PAR1", "a Parquet file",
     "those are read as tables from regular files, so save it and give its name, and first convert "
     "any text among the inputs with -o NAME.parquet"},
    {"PARE", "an encrypted Parquet file", kExportRows},
    {"ORC", "an ORC file", kExportRows},
    {"Obj\1", "an Avro file", kExportRows},
    {"ARROW1\0\0"sv, "an Arrow file", kExportRows},
    {"\x89HDF\r\n\x1a\n", "an HDF5 file", kExportRows},
    {"SQLite format 3", "an SQLite database", "export a table with sqlite3 -csv"},
    {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document", "save the sheet as CSV"},
    {"SEQ\6", "a SequenceFile", "print it with spillway cat"},
    {"SPWR", "a spill run", "print it with spillway cat"},
    {"BAM\1", "a BAM file", "use samtools sort, or print it with samtools view"},
    {"CRAM", "a CRAM file", "use samtools sort, or print it with samtools view"},
    {"BCF\2", "a BCF file", "use bcftools sort, or print it with bcftools view"},
    {"PK\3\4", kZip, kUnzip},
    {"PK\5\6", kZip, kUnzip},
    {"PK\7\10", kZip, kUnzip},
    {"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", kUnpack},
    {"Rar!\x1a\7", "a RAR archive", kUnpack},
    {"ustar\00000"sv, "a tar archive", kUnpack, 257},  // POSIX: a NUL, and the version 00.
    {"ustar  \0"sv, "a tar archive", kUnpack, 257},    // GNU.
};

constexpr BinaryFormat kUnreadableCompressions[] = {
    {"\x1f\x9d", "in the format of compress (.Z)", "pipe it from gzip -dc"},
    {"]\0\0"sv, "in the format of lzma", "pipe it from xz -dc"},
    {"LZIP\1", "in the format of lzip", "pipe it from lzip -dc"},
    {"\x89LZO\0"sv, "in the format of lzop", "pipe it from lzop -dc"},  // In a build without LZO.
};

// Text has no control bytes but spacing, the escape of colours, and Hive's separator ^A.
bool starts_as_binary(std::string_view bytes, char terminator) {
  constexpr std::size_t kBytesJudged = 32;
  return std::ranges::any_of(bytes.substr(0, kBytesJudged), [&](char byte) {
    return static_cast<unsigned char>(byte) < ' ' && byte != terminator &&
           "\t\n\v\f\r\33\1"sv.find(byte) == std::string_view::npos;
  });
}

const BinaryFormat* find_binary_format(std::span<const BinaryFormat> formats, std::string_view head,
                                       char terminator) {
  const auto found = std::ranges::find_if(formats, [&](const BinaryFormat& format) {
    return head.substr(std::min(format.magic_offset, head.size())).starts_with(format.magic) &&
           (starts_as_binary(format.magic, '\n') || starts_as_binary(head, terminator));
  });
  return found == formats.end() ? nullptr : &*found;
}

// Its signature has only two bytes, so the start of the stream must decode as well. A sound one
// ends, or fills the room, long before the head runs out.
bool starts_as_zlib(std::string_view head, char terminator) {
  libdeflate_decompressor* const inflater = libdeflate_alloc_decompressor();
  if (inflater == nullptr) throw std::bad_alloc();
  std::array<char, kHeadBytes / 4> room;
  std::size_t size = 0;
  const libdeflate_result result = libdeflate_zlib_decompress(inflater, head.data(), head.size(),
                                                              room.data(), room.size(), &size);
  libdeflate_free_decompressor(inflater);
  if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return result == LIBDEFLATE_SUCCESS;
  return starts_as_binary(head, terminator) || head[1] != '^';
}

// The four letters are followed by the magic of the end of an empty stream, or by that of a block.
// After a block's checksum comes a 25-bit number below 900,000, whose first byte is no letter.
bool starts_as_bzip2(std::string_view head) {
  const std::string_view magic = head.substr(4, 6);
  if (magic == "\x17\x72\x45\x38\x50\x90") return true;
  return magic == "1AY&SY" && head.size() > 14 && static_cast<unsigned char>(head[14]) < 7;
}

bool is_gzip(const Codec& codec) { return codec.name == "gzip" || codec.name == "bgzf"; }

}  // namespace

const Codec* codec_by_signature(std::string_view head, char terminator) {
  const Codec* const codec = guess_codec(head);
  if (codec == nullptr) return nullptr;
  if (codec->name == "deflate" && !starts_as_zlib(head, terminator)) return nullptr;
  if (codec->name == "bzip2" && !starts_as_bzip2(head)) return nullptr;
  return codec;
}

const Codec& choose_codec(const Codec& by_signature, const Codec& by_name) {
  return is_gzip(by_signature) && is_gzip(by_name) ? by_name : by_signature;
}

const BinaryFormat* find_container(std::string_view head, char terminator) {
  return find_binary_format(kContainers, head, terminator);
}

const BinaryFormat* find_unreadable_compression(std::string_view head, char terminator) {
  return find_binary_format(kUnreadableCompressions, head, terminator);
}

Error binary_input_error(std::string_view name, const BinaryFormat& format,
                         std::string_view raw_option) {
  std::string message(name);
  message.append(" is ").append(format.description).append(", not text; ").append(format.remedy);
  message.append(" (").append(raw_option).append(" takes its bytes as they are)");
  return {ErrorCode::bad_input, message};
}

void refuse_binary_contents(std::string_view name, const Codec& codec, std::string_view head,
                            char terminator) {
  const BinaryFormat* format = find_container(head, terminator);
  if (format == nullptr) format = find_unreadable_compression(head, terminator);
  if (format == nullptr && codec_by_signature(head, terminator) == nullptr) return;
  const BinaryFormat found =
      format ? *format : BinaryFormat{"", "compressed again", "pipe it from spillway cat"};
  std::string message(name);
  message.append(", under its ").append(codec.name).append(" compression, is ");
  message.append(found.description).append(", not text; ").append(found.remedy);
  throw Error(ErrorCode::bad_input, message);
}

}  // namespace spillway
