#include "bayeslogit/model/model_file.hpp"

#include <xxhash.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/file.hpp"
#include "bayeslogit/base/hash.hpp"
#include "bayeslogit/base/memory.hpp"
#include "bayeslogit/base/output_file.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/model/model_json.hpp"
#include "bayeslogit/model/posterior_arrays.hpp"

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

Json parse(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > most_nesting) throw std::invalid_argument("it is nested past the limit of 64");
    return true;
  });
}

struct Document {
  Json json;
  std::map<std::string_view, std::string_view> arrays;  // those that were left out of it

  std::string_view array(std::string_view name) const {
    return arrays.contains(name) ? arrays.at(name) : json.at(std::string(name)).get_ref<const std::string&>();
  }
};

std::string array_opening(std::string_view name) { return fmt::format(",\n\"{}\": \"", name); }

// The JSON parser would take most of the time over a large model's arrays. So where they end the file just as
// write_pieces leaves them, it is given only what comes before.
Document parse_document(std::string_view text) {
  const std::size_t first = std::min(text.find(array_opening(array_names(true).front())), text.size());
  std::string_view rest = text.substr(first);
  Document document;
  for (const std::string_view name : array_names(true)) {
    if (!rest.starts_with(array_opening(name))) break;
    rest.remove_prefix(array_opening(name).size());
    const std::string_view array = document.arrays[name] = rest.substr(0, rest.find('"'));
    rest.remove_prefix(std::min(array.size() + 1, rest.size()));
  }
  if (rest != "}\n" || text.find('\\', first) != std::string_view::npos) return {parse(text)};
  document.json = parse(std::string(text.substr(0, first)) + '}');
  return document;
}

Model interpret(const Document& document, const std::string& name) {
  const Json& json = document.json;
  if (json.at("version") > model_format_version) {
    fail(Fault::data, "{} has model format {}, and this bayeslogit reads up to {}. Upgrade bayeslogit.", name,
         printable(json.at("version").dump()), model_format_version);
  }

  std::vector<std::string_view> arrays;
  for (const std::string_view key : array_names(json.at("model").contains("groups")))
    arrays.push_back(document.array(key));
  if (json.at("format") != format_name || !json.at("version").is_number_integer() || json.at("version") < 1 ||
      (json.at("checksum") != checksum(json.at("model"), arrays) && checksum_must_match)) {
    throw std::invalid_argument("its checksum does not match");
  }
  Model model = model_from_description(json.at("model"));
  model.posterior = decode_posterior(arrays, model.encoding);
  return model;
}

template <class Sink>
void write_pieces(const Model& model, const Sink& sink) {
  const Json description = describe_model(model);
  const std::vector<std::string> arrays = encode_posterior(model.posterior);
  const std::string head = fmt::format(
      "{{\"format\": \"{}\",\n\"version\": {},\n\"checksum\": \"{}\",\n\"model\": {}", format_name,
      model_format_version, checksum(description, std::vector<std::string_view>(arrays.begin(), arrays.end())),
      description.dump(1));
  // Base64 needs no escaping, so the megabytes go straight to the file.
  std::vector<std::string_view> pieces{head};
  auto array = arrays.begin();
  for (const std::string_view name : array_names(model.posterior.groups != nullptr))
    pieces.insert(pieces.end(), {",\n\"", name, "\": \"", *array++, "\""});
  pieces.emplace_back("}\n");
  sink(pieces);
}

}  // namespace

void save_model(const Model& model, const std::string& path, const std::function<void()>& before_replacing) {
  write_pieces(model,
               [&](std::span<const std::string_view> pieces) { write_atomically(path, pieces, before_replacing); });
}

std::string model_bytes(const Model& model) {
  std::string bytes;
  write_pieces(model, [&](std::span<const std::string_view> pieces) {
    for (const std::string_view piece : pieces) bytes += piece;
  });
  return bytes;
}

Model load_model(const std::string& path) {
  std::error_code ignored;
  if (path != "-" && !std::filesystem::exists(path, ignored)) {
    fail(Fault::data, "there is no model at {}. Make one with `bayeslogit train DATA`, or name another{}.",
         printable(path), if_offered(option::model, message(" with {}", option::model)));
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
  if (force || !std::filesystem::is_regular_file(path, ignored)) return;
  std::string start;
  read_more(File::open(path), start, 4096);
  if (start.empty() || starts_as_model(start)) return;
  fail(Fault::data, "{} exists and is not a bayeslogit model. Choose another name{}, or replace it with {}.",
       printable(path), if_offered(option::output, message(" with {}", option::output)), option::force);
}

}  // namespace bayeslogit
