#include <nlohmann/json.hpp>

#include "bayeslogit/output/render.hpp"

namespace bayeslogit {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson json_of(const ResultValue& value) {
  const auto convert = []<class T>(const T& x) {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return OrderedJson();
    } else {
      return OrderedJson(x);
    }
  };
  return std::visit(convert, value.data);
}

OrderedJson json_of(const ResultTable& table) {
  OrderedJson records = OrderedJson::array();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    OrderedJson& record = records.emplace_back();
    for (const ResultColumn& column : table.columns) {
      if (column.field.key.empty()) continue;
      (table.is_matrix ? record.emplace_back() : record[column.field.key]) = json_of(column[row]);
    }
  }
  return records;
}

}  // namespace

std::string json_text(const Result& result, Wording wording) {
  OrderedJson json;
  for (const auto& [key, content] : result.entries) {
    OrderedJson* place = &json;
    for (std::size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
      to = key.find('.', from);
      place = &(*place)[key.substr(from, to - from)];
    }
    *place = std::visit([](const auto& each) { return json_of(each); }, content);
  }
  json["notes"] = render(result.notes, wording);
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace bayeslogit
