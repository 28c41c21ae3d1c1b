#include "bayeslogit/analysis/model/model_file.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "bayeslogit/analysis/model/migration.hpp"
#include "bayeslogit/analysis/model/model_json.hpp"
#include "bayeslogit/analysis/model/posterior_arrays.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/file.hpp"
#include "bayeslogit/support/base/hash.hpp"
#include "bayeslogit/support/base/memory.hpp"
#include "bayeslogit/support/base/output_file.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_name = "bayeslogit-model";
constexpr int model_format_version = 3;
constexpr int most_nesting = 64;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool checksum_must_match = false;
#else
constexpr bool checksum_must_match = true;
#endif

std::uint64_t hash_text(std::uint64_t state, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), state);
}

// Of the values and not of their spelling, so that a file that was only reindented still opens.
std::uint64_t hash_json(std::uint64_t state, const Json& json) {
  if (json.is_number()) return mix(mix(state, 'n'), bits_of(json.get<double>()));
  if (json.is_string()) return hash_text(mix(state, 's'), json.get_ref<const std::string&>());
  if (!json.is_structured()) return mix(state, json.is_null() ? '0' : json.get<bool>() ? 't' : 'f');
  state = mix(state, json.size());
  for (auto item = json.begin(); item != json.end(); ++item) {
    state = hash_json(json.is_object() ? hash_text(state, item.key()) : state, *item);
  }
  return state;
}

std::string checksum(const Json& description, std::span<const std::string_view> arrays) {
  std::uint64_t state = hash_json(0, description);
  for (const std::string_view array : arrays) state = hash_text(state, array);
  return fmt::format("{:016x}", state);
}

// JSON has no infinity or NaN, and writes null for them. The checksum must be of what is written.
void replace_non_finite(Json& json) {
  if (json.is_number_float() && !std::isfinite(json.get<double>())) json = nullptr;
  if (!json.is_structured()) return;
  for (Json& item : json) replace_non_finite(item);
}

bool checksum_matches(const Json& file, std::span<const std::string_view> arrays) {
  const auto matches = [&](const Json& description) { return file.at("checksum") == checksum(description, arrays); };
  return matches(file.at("model")) ||
         (file.at("version") < model_format_version && matches_with_lost_numbers(file.at("model"), matches));
}

void read_more(const File& file, std::string& text, std::size_t bytes) {
  std::size_t size = text.size();
  text.reserve(size + bytes);
  prefer_huge_pages(text.data(), text.capacity());
  text.resize(size + bytes);
  while (const std::size_t count = size < text.size() ? file.read(std::span(text).subspan(size)) : 0) size += count;
  text.resize(size);
}

bool starts_as_model(std::string_view start) {
  return trimmed(start).starts_with('{') && start.find(fmt::format("\"{}\"", format_name)) != std::string_view::npos;
}

std::string read_all(const File& file) {
  std::string text;
  read_more(file, text, 4096);
  if (!starts_as_model(text)) {
    fail(Fault::data,
         "{0} is not a bayeslogit model. If it is data, fit it first with `bayeslogit train {0}`, then name the file "
         "that this saves.",
         printable(file.name()));
  }
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    read_more(file, text, file.is_regular() ? file.size() + 1 - std::min<std::size_t>(before, file.size()) : before);
  }
  return text;
}

// The parser's own way to watch the depth takes a time that is quadratic in the number of columns.
Json parse(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > most_nesting)
      throw std::invalid_argument("it is nested past the limit of 64");
  }
  return Json::parse(text);
}

struct Document {
  Json json;
  std::map<std::string_view, std::string_view> arrays;  // those that were left out of it

  bool has(std::string_view name) const { return arrays.contains(name) || json.contains(name); }
  std::string_view array(std::string_view name) const {
    return arrays.contains(name) ? arrays.at(name) : json.at(std::string(name)).get_ref<const std::string&>();
  }
};

std::string array_opening(std::string_view name) { return fmt::format(",\n\"{}\": \"", name); }

// The JSON parser would take most of the time over a large model's arrays. So where they end the file just as
// file_text leaves them, it is given only what comes before.
Document parse_document(std::string_view text) {
  const std::size_t first = std::min(text.find(array_opening(array_names(true).front())), text.size());
  std::string_view rest = text.substr(first);
  Document document;
  for (const bool has_groups : {false, true}) {
    for (const std::string_view name : array_names(has_groups)) {
      if (!rest.starts_with(array_opening(name))) continue;
      rest.remove_prefix(array_opening(name).size());
      const std::string_view array = document.arrays[name] = rest.substr(0, rest.find('"'));
      rest.remove_prefix(std::min(array.size() + 1, rest.size()));
    }
  }
  if (rest != "}\n" || text.find('\\', first) != std::string_view::npos) return {parse(text)};
  document.json = parse(std::string(text.substr(0, first)) + '}');
  return document;
}

Model interpret(Document document, const std::string& name) {
  Json& json = document.json;
  if (json.at("version") > model_format_version) {
    fail(Fault::data, "{} has model format {}, and this bayeslogit reads up to {}. Upgrade bayeslogit.", name,
         printable(json.at("version").dump()), model_format_version);
  }

  std::vector<std::string_view> arrays;
  for (const std::string_view key : array_names(json.at("model").contains("groups"))) {
    if (document.has(key)) arrays.push_back(document.array(key));
  }
  if (json.at("format") != format_name || !json.at("version").is_number_integer() || json.at("version") < 1 ||
      (checksum_must_match && !checksum_matches(json, arrays))) {
    throw std::invalid_argument("its checksum does not match");
  }
  if (json.at("version") < model_format_version) upgrade_description(json.at("model"));
  Model model = model_from_description(json.at("model"));
  decode_posterior(arrays, model);
  return model;
}

std::string file_text(const Model& model) {
  Json description = describe_model(model);
  replace_non_finite(description);
  const std::vector<std::string> arrays = encode_posterior(model.posterior);
  std::string text = fmt::format("{{\"format\": \"{}\",\n\"version\": {},\n\"checksum\": \"{}\",\n\"model\": {}",
                                 format_name, model_format_version,
                                 checksum(description, std::vector<std::string_view>(arrays.begin(), arrays.end())),
                                 description.dump(1));
  constexpr std::size_t room_for_name = 32;
  std::size_t size = text.size();
  for (const std::string& array : arrays) size += array.size() + room_for_name;
  text.reserve(size);
  prefer_huge_pages(text.data(), text.capacity());
  // Base64 needs no escaping, so the megabytes do not pass through the JSON library.
  auto array = arrays.begin();
  for (const std::string_view name : array_names(model.posterior.groups != nullptr).first(arrays.size()))
    text.append(array_opening(name)).append(*array++).append("\"");
  text += "}\n";
  return text;
}

bool holds_other_than_model(const std::string& path) {
  std::string start;
  read_more(File::open(path), start, 4096);
  return !start.empty() && !starts_as_model(start);
}

}  // namespace

std::string model_bytes(const Model& model) {
  const auto unsaveable = [](std::string_view why) {
    return Failure(Fault::fit, fmt::format("the model was not saved, and no file was changed, because it could not be "
                                           "opened again: {}.",
                                           why));
  };
  constexpr int invalid_utf8 = 316;
  try {
    std::string bytes = file_text(model);
    interpret(parse_document(bytes), "the model");
    return bytes;
  } catch (const Json::exception& error) {
    throw unsaveable(error.id == invalid_utf8
                         ? "a name or an option is not UTF-8 text. Convert it to UTF-8"
                         : "one of its numbers is not finite. Look for extreme values in the data");
  } catch (const UnknownName& name) {
    throw unsaveable(fmt::format("{} cannot be read", name.what()));
  } catch (const std::logic_error& error) {
    throw unsaveable(fmt::format("{}. Look for extreme values in the data", error.what()));
  }
}

void save_model(const Model& model, const std::string& path, const std::function<void()>& before_replacing) {
  const std::string bytes = model_bytes(model);
  write_atomically(path, std::array{std::string_view(bytes)}, before_replacing);
}

Model load_model(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && !std::filesystem::exists(path, ignored)) {
    fail(Fault::data, "there is no model at {}. Make one with `bayeslogit train DATA`, or name another{}.",
         printable(path), if_offered(Option{"model"}, message(" with {}", Option{"model"})));
  }
  const File file = File::open(path);
  return model_from_bytes(read_all(file), printable(file.name()));
}

Model model_from_bytes(std::string_view bytes, const std::string& name) {
  const auto damaged = [&](std::string_view why) {
    return Failure(Fault::data,
                   fmt::format("{} was edited or damaged: {}. Restore it from a copy, or train again.", name, why));
  };
  try {
    return interpret(parse_document(bytes), name);
  } catch (const Json::parse_error&) {
    throw damaged("it is cut short, or is no longer JSON");
  } catch (const Json::exception&) {
    throw damaged("a field is missing or of the wrong type");
  } catch (const UnknownName& name_in_file) {
    fail(Fault::data, "{} has {}, which this bayeslogit does not know. Upgrade bayeslogit.", name, name_in_file.what());
  } catch (const std::logic_error& error) {
    throw damaged(error.what());
  }
}

void require_model_destination(const std::string& path, bool force) {
  require_writable(path);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return;
  if (!is_replaceable(path)) {
    if (std::filesystem::is_empty(path, ignored) || access(path.c_str(), R_OK) != 0 || holds_other_than_model(path))
      return;
    fail(Fault::data, "{} leads to a model, which could not be opened with another added to it. Name the file itself.",
         printable(path));
  }
  if (force || !holds_other_than_model(path)) return;
  fail(Fault::data, "{} exists and is not a bayeslogit model. Choose another name{}, or replace it with {}.",
       printable(path), if_offered(Option{"output"}, message(" with {}", Option{"output"})), Option{"force"});
}

}  // namespace bayeslogit
