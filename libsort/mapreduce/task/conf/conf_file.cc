#include "libsort/mapreduce/task/conf/conf_file.h"

#include <filesystem>
#include <pugixml.hpp>
#include <sstream>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/io/io.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostBytes = 16 * kMiB;  // Of a file and all that it includes.
constexpr std::size_t kMostFiles = 1000;
constexpr int kMostDepth = 32;

// Without its namespace prefix, and in any letter case.
bool is_named(std::string_view name, std::string_view wanted) {
  return equal_ignoring_case(name.substr(name.rfind(':') + 1), wanted);
}

std::string text_of(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node child : element.children()) text += child.value();
  return text;
}

// What a file shares with those that it includes.
struct Reading {
  ConfFile result;
  std::size_t bytes = 0;
  std::size_t files = 0;
};

class Document {
 public:
  Document(const std::string& path, Reading& reading) : path_(path), reading_(reading) {
    const std::string text = read_small_file(path, kMostBytes - reading.bytes);
    reading.bytes += text.size();
    const pugi::xml_parse_result parsed =
        document_.load_buffer(text.data(), text.size(),
                              pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_doctype);
    // Offsets count in the UTF-8 that the parser made, so they find lines only in such a file.
    if (parsed.encoding == pugi::encoding_utf8) {
      for (std::size_t at = 0; (at = text.find_first_of("\r\n", at)) != std::string::npos; ++at) {
        if (text.compare(at, 2, "\r\n") != 0) line_ends_.push_back(at);
      }
      has_lines_ = true;
    }
    if (parsed.status == pugi::status_no_document_element) {
      throw Error(ErrorCode::bad_input,
                  in_quotes(path) +
                      " holds no XML; write <configuration>, and "
                      "a <property> with a <name> and a <value> for each setting");
    }
    if (!parsed) {
      throw Error(ErrorCode::bad_input,
                  place(parsed.offset) + " is not well-formed XML: " + parsed.description());
    }
  }

  void read(int depth) { read_children(document_, depth); }

 private:
  [[nodiscard]] std::string place(std::ptrdiff_t offset) const {
    const auto before = std::lower_bound(line_ends_.begin(), line_ends_.end(), offset);
    return in_quotes(path_) +
           (has_lines_ ? ", line " + std::to_string(before - line_ends_.begin() + 1) : "");
  }
  [[nodiscard]] Error bad(pugi::xml_node node, const std::string& cause) const {
    return {ErrorCode::bad_input, place(node.offset_debug()) + ": " + cause};
  }

  void read_children(pugi::xml_node parent, int depth) {
    if (depth > kMostDepth) {
      throw bad(parent.first_child(), "elements and includes nest more than " +
                                          std::to_string(kMostDepth) +
                                          " deep; does a file include itself?");
    }
    for (const pugi::xml_node node : parent.children()) {
      if (node.type() == pugi::node_doctype && std::strstr(node.value(), "<!ENTITY") != nullptr) {
        throw bad(node, "entities are not expanded; use <xi:include> or ${name}");
      }
      if (node.type() != pugi::node_element) continue;
      if (is_named(node.name(), "property")) {
        read_property(node);
      } else if (is_named(node.name(), "configuration")) {
        read_children(node, depth + 1);
      } else if (is_named(node.name(), "include")) {
        include(node, depth + 1);
      } else {
        throw bad(node, "found the element " + in_quotes(node.name()) +
                            " where <configuration> or <property> belongs");
      }
    }
  }

  void read_property(pugi::xml_node node) {
    std::string key;
    JobConf::Property property{.origin = place(node.offset_debug())};
    const auto take = [&](std::string_view part, const std::string& text) {
      if (is_named(part, "name")) {
        key = trim(text);
      } else if (is_named(part, "value")) {
        if (!text.empty()) property.value = text;
      } else if (is_named(part, "final")) {
        property.is_final = equal_ignoring_case(trim(text), "true");
        if (!property.is_final && !equal_ignoring_case(trim(text), "false")) {
          throw bad(node, "<final> takes true or false, not " + in_quotes(text));
        }
      } else if (!is_named(part, "description") && !is_named(part, "source") &&
                 !is_named(part, "tag")) {
        reading_.result.warnings.push_back(property.origin + ": ignoring " + in_quotes(part) +
                                           " in a property, which has a name, a value and final");
      }
    };
    for (const pugi::xml_attribute part : node.attributes()) take(part.name(), part.value());
    for (const pugi::xml_node part : node.children()) {
      if (part.type() == pugi::node_element) take(part.name(), text_of(part));
    }
    if (key.empty() && property.value) throw bad(node, "the property has no <name>");
    if (!key.empty() && (property.value || property.is_final)) {
      reading_.result.properties.emplace_back(std::move(key), std::move(property));
    }
  }

  void include(pugi::xml_node node, int depth) {
    const std::string_view href = without_file_scheme(node.attribute("href").value());
    if (++reading_.files > kMostFiles) {
      throw bad(node, "more than " + std::to_string(kMostFiles) + " files are included");
    }
    const std::string target = std::filesystem::path(path_).parent_path() / href;
    if (std::error_code error; std::filesystem::is_regular_file(target, error)) {
      return Document(target, reading_).read(depth);
    }
    const pugi::xml_node fallback =
        node.find_child([](pugi::xml_node child) { return is_named(child.name(), "fallback"); });
    if (!fallback) throw bad(node, "there is no file " + in_quotes(target) + " to include");
    read_children(fallback, depth);
  }

  const std::string path_;
  Reading& reading_;
  pugi::xml_document document_;
  bool has_lines_ = false;
  std::vector<std::ptrdiff_t> line_ends_;
};

}  // namespace

ConfFile read_conf_file(const std::string& path) {
  Reading reading;
  Document(path, reading).read(0);
  return std::move(reading.result);
}

std::string write_conf_file(const JobConf& conf) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("configuration");
  for (const auto& [key, property] : conf.properties()) {
    if (!property.value) continue;
    pugi::xml_node node = root.append_child("property");
    node.append_child("name").text() = key.c_str();
    node.append_child("value").text() = conf.get(key).value_or("").c_str();
    if (property.is_final) node.append_child("final").text() = true;
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace spillway::mapreduce
