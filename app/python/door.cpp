// The library's door, and its answers as Python's values. Nothing here knows any one command or option.
#include "bayeslogit/commands/door.hpp"

#include <list>

#include "bayeslogit/analysis/model/model.hpp"
#include "interruptible.hpp"
#include "lent_frame.hpp"

namespace bayeslogit::python {
namespace {

// What numpy can view without a copy.
struct Numbers {
  std::vector<double> values;
};

// A path need not be UTF-8.
py::str text_of(const std::string& text) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

Spec spec_of(const std::string& command, const py::dict& options) {
  Spec spec(std::string(command_named(command).name));
  for (const auto& [name, value] : options) {
    if (py::isinstance<py::list>(value)) {
      spec.set_items(name.cast<std::string>(), value.cast<Texts>());
    } else {
      spec.set(name.cast<std::string>(), value.cast<std::string>());
    }
  }
  return spec;
}

// It moves the numbers out, so it is called once for a table. Until then a long table costs Python nothing.
py::list take_columns(ResultTable& table) {
  py::list columns;
  for (auto& [field, values, shown] : table.columns) {
    if (field.key.empty()) continue;
    auto* const numbers = std::get_if<ResultColumn::Numbers>(&values);
    const char* const kind = field.holds == Holds::flag    ? "flag"
                             : field.holds == Holds::count ? "count"
                             : numbers                     ? "number"
                                                           : "object";
    columns.append(
        py::make_tuple(field.key, kind, numbers ? py::cast(Numbers{std::move(*numbers)}) : py::cast(values)));
  }
  table.columns.clear();
  return columns;
}

py::dict reply_of(Answer answer, const Notes& notes) {
  using namespace py::literals;
  py::dict entries;
  for (auto& [key, content] : answer.entries) {
    auto* const table = std::get_if<ResultTable>(&content);
    entries[py::str(key)] = table ? py::cast(std::move(*table)) : py::cast(std::get<ResultValue>(content).data);
  }
  return py::dict("entries"_a = entries, "table"_a = std::move(answer.sheet), "text"_a = text_of(answer.summary),
                  "html"_a = text_of(answer.page), "model"_a = answer.model, "notes"_a = render(notes, as_keyword));
}

// Each of the `models` is a name, a model and any rows of its own.
py::dict run_command(const std::string& command, const py::dict& options, Texts operands, py::handle columns,
                     const py::list& models) {
  const Spec spec = spec_of(command, options);
  std::list<LentFrame> lent;
  const auto frame_of = [&](py::handle rows) { return rows.is_none() ? nullptr : &lent.emplace_back(rows).frame(); };
  Inputs inputs;
  inputs.operands = std::move(operands);
  inputs.frame = frame_of(columns);
  inputs.frame_is_exact = true;
  inputs.wording = as_keyword;
  for (const py::handle each : models) {
    const auto [name, model, rows] = each.cast<std::tuple<std::string, std::shared_ptr<Model>, py::handle>>();
    inputs.models.push_back({model, name, frame_of(rows)});
  }
  Notes notes;
  Answer answer = interruptibly([&](const Context& context) { return run(spec, inputs, notes, context); });
  return reply_of(std::move(answer), notes);
}

}  // namespace

void define_door(py::module_& module) {
  py::class_<Numbers>(module, "Numbers", py::buffer_protocol()).def_buffer([](Numbers& numbers) {
    return py::buffer_info(numbers.values.data(), std::ssize(numbers.values));
  });
  py::class_<ResultTable>(module, "Table").def("take_columns", take_columns);
  module.def("run", run_command);
  module.def("check", [](const std::string& command, const py::dict& options) { spec_of(command, options); });
}

}  // namespace bayeslogit::python
