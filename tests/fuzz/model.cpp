// The input is a model file and, after a NUL byte, perhaps a table. A model that loads must predict both that table
// and one made to suit it. In a fuzzing build the loader accepts any checksum.
#include <nlohmann/json.hpp>
#include <random>

#include "bayeslogit/analysis/model/model_file.hpp"
#include "bayeslogit/analysis/services/predict.hpp"
#include "harness.hpp"

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t room);

namespace bayeslogit::fuzzing {
namespace {

using Json = nlohmann::ordered_json;

std::string csv_cell(const std::string& text) {
  std::string cell = "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + "\",";
}

// Known values, then unknown or extreme ones, then missing ones.
std::string rows_for(const Model& model) {
  std::array<std::string, 5> lines;
  const auto add = [&](const std::array<std::string, 5>& cells) {
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i] += csv_cell(cells[i]);
  };
  for (const InputColumn& column : model.encoding.columns) {
    if (column.is_categorical()) {
      add({column.name, column.levels.front(), column.levels.back(), "unseen", ""});
    } else {
      add({column.name, "1", "30", "1e30", ""});
    }
  }
  add({model.response.offset.value_or("spare"), "0", "1", "-1", "0"});
  return joined(lines, "\n");
}

void predict_with(const Model& model, std::string_view rows) {
  const MemoryFile table(rows);
  PredictOptions options;
  options.tables = {table.path()};
  options.reading = model.training.reading.for_new_rows();
  options.keep = {"*"};
  options.threshold = 0.5;
  options.draws = static_cast<Index>(rows.size() % 2);
  Notes notes;
  accepts([&] {
    predict(
        model, options, [](std::string_view) {}, notes, Context::serial());
  });
  std::ranges::for_each(render(notes, as_flag), expect_plain_text);
}

void collect(Json& json, std::vector<Json*>& nodes) {
  nodes.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& child : json) collect(child, nodes);
}

// Changes one value and leaves the file JSON, which a change of bytes seldom does.
void mutate(Json& root, std::minstd_rand& random) {
  static const Json odd =
      Json::parse(R"([0, 1, 2, 3, 9, -1, 0.5, 1e-320, 1e308, -1e308, 2147483648, 18446744073709551615,
    null, true, false, "", [], [0], {}, "log", "sqrt", "power", "spline", "missing", "student", "flat", "learned"])");
  std::vector<Json*> nodes;
  collect(root, nodes);
  Json& node = *nodes[random() % nodes.size()];
  const unsigned way = random() % 4;
  if (way == 0) {
    node = Json(*nodes[random() % nodes.size()]);
  } else if (way > 1 && node.is_string()) {
    std::string& text = node.get_ref<std::string&>();
    const std::size_t size = text.size();
    text.resize(size + 8);
    text.resize(LLVMFuzzerMutate(text.data(), size, text.size()));
  } else if (way > 1 && node.is_structured() && !node.empty()) {
    const auto child = std::next(node.begin(), random() % node.size());
    if (way == 2 && node.is_array()) {
      node.push_back(Json(*child));
    } else {
      node.erase(child);
    }
  } else {
    node = odd[random() % odd.size()];
  }
}

}  // namespace

void try_input(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  const MemoryFile file(bytes.substr(0, end));
  Model model;
  if (!accepts([&] { model = load_model(file.path()); })) return;
  predict_with(model, rows_for(model));
  if (end < bytes.size()) predict_with(model, bytes.substr(end + 1));
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const std::size_t end = std::find(bytes, bytes + size, '\0') - bytes;
  const unsigned way = random() % 8;
  if (way == 0 && end + 1 < size) return end + 1 + LLVMFuzzerMutate(bytes + end + 1, size - end - 1, room - end - 1);
  const bool shallow = std::count(bytes, bytes + end, '[') < 1000;  // copying JSON is recursive
  Json json = way > 1 && shallow ? Json::parse(bytes, bytes + end, nullptr, false) : Json();
  if (!json.is_object()) return LLVMFuzzerMutate(bytes, size, room);
  mutate(json, random);
  const std::string text =
      json.dump(-1, ' ', false, Json::error_handler_t::ignore) + std::string(bytes + end, bytes + size);
  return text.copy(bytes, room);
}

}  // namespace bayeslogit::fuzzing
