#include "bayeslogit/model/model_file.hpp"

#include <xxhash.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "bayeslogit/base/base64.hpp"
#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/base/file.hpp"
#include "bayeslogit/base/hash.hpp"
#include "bayeslogit/base/output_file.hpp"
#include "bayeslogit/base/text.hpp"
#include "bayeslogit/model/model_json.hpp"

namespace bayeslogit {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "arrays are stored as little-endian doubles");

constexpr std::string_view format_name = "bayeslogit-model";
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

std::string encode(const double* values, Index count) { return to_base64(std::as_bytes(std::span(values, count))); }

Vector decode(std::string_view text) {
  Vector values(text.size() * 3 / 4 / sizeof(double) + 1);
  values.conservativeResize(from_base64(text, reinterpret_cast<std::byte*>(values.data())) / sizeof(double));
  if (!values.allFinite()) throw std::invalid_argument("a number is not finite");
  return values;
}

std::string encode_triangle(const Matrix& lower) {
  const Vector packed = pack_lower(lower);
  return encode(packed.data(), packed.size());
}

Posterior decode_posterior(std::span<const std::string_view> arrays, Index size) {
  const Vector mean = decode(arrays[0]);
  const Vector packed = decode(arrays[1]);
  const Vector draws = decode(arrays[2]);
  if (mean.size() != size || packed.size() != size * (size + 1) / 2 || draws.size() % (8 * size) != 0) {
    throw std::invalid_argument("the posterior does not fit the terms");
  }
  Matrix lower = zero_matrix(size, size);
  unpack_lower(packed, lower);
  if (lower.diagonal().minCoeff() <= 0) throw std::invalid_argument("the factor is singular");
  return {{mean, dense_covariance(Cholesky(std::move(lower)))}, draws.reshaped(size, draws.size() / size)};
}

void read_more(const File& file, std::string& text, std::size_t bytes) {
  std::size_t size = text.size();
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

Model interpret(const Json& json, const std::string& name) {
  if (json.at("version") > model_format_version) {
    fail(Fault::data, "{} has model format {}, and this bayeslogit reads up to {}. Upgrade bayeslogit.", name,
         printable(json.at("version").dump()), model_format_version);
  }
  const auto array = [&](const char* key) -> std::string_view { return json.at(key).get_ref<const std::string&>(); };
  const std::array arrays{array("mean"), array("factor"), array("draws")};
  if (json.at("format") != format_name || !json.at("version").is_number_integer() || json.at("version") < 1 ||
      (json.at("checksum") != checksum(json.at("model"), arrays) && checksum_must_match)) {
    throw std::invalid_argument("its checksum does not match");
  }
  Model model = model_from_description(json.at("model"));
  model.posterior = decode_posterior(arrays, Layout(model.encoding).shape.size());
  return model;
}

template <class Sink>
void write_pieces(const Model& model, const Sink& sink) {
  const Posterior& posterior = model.posterior;
  const Json description = describe_model(model);
  const std::string mean = encode(posterior.gaussian.mean.data(), posterior.gaussian.size());
  const std::string factor = encode_triangle(posterior.gaussian.covariance->dense().lower());
  const std::string draws = encode(posterior.draws.data(), posterior.draws.size());
  // Base64 needs no escaping, so the megabytes go straight to the file.
  const std::string head =
      fmt::format("{{\"format\": \"{}\",\n\"version\": {},\n\"checksum\": \"{}\",\n\"model\": {},\n\"mean\": \"",
                  format_name, least_format_version(model),
                  checksum(description, std::array<std::string_view, 3>{mean, factor, draws}), description.dump(1));
  sink(
      std::array<std::string_view, 7>{head, mean, "\",\n\"factor\": \"", factor, "\",\n\"draws\": \"", draws, "\"}\n"});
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
    return interpret(parse(bytes), name);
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
