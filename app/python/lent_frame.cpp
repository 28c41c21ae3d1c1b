#include "lent_frame.hpp"

namespace bayeslogit::python {

LentFrame::LentFrame(py::handle columns) : columns_(columns) {
  frame_.name = "X";
  frame_.column_names = field<Texts>(columns, "names");
  frame_.rows = field<std::size_t>(columns, "rows");
  frame_.column = [this](std::size_t position, std::optional<ColumnType> type) {
    const py::gil_scoped_acquire gil;
    return lend(columns_.attr("take")(position, type ? std::optional(type == ColumnType::text) : std::nullopt));
  };
  frame_.operand = [this](std::size_t position) {
    const py::gil_scoped_acquire gil;
    return lend(columns_.attr("take_operand")(position));
  };
}

template <class T>
const py::buffer_info& LentFrame::borrow(py::handle array) {
  const py::buffer_info& view = lent_.emplace_back(array.cast<py::buffer>().request());
  if (view.ndim != 1 || view.format != py::format_descriptor<T>::format() ||
      view.shape[0] != static_cast<py::ssize_t>(frame_.rows) || view.strides[0] % view.itemsize != 0) {
    throw py::type_error("a column has the wrong length or type.");
  }
  return view;
}

FrameColumn LentFrame::lend(const py::object& column) {
  if (!py::hasattr(column, "codes")) {
    const py::buffer_info& view = borrow<double>(column);
    return {static_cast<const double*>(view.ptr), view.strides[0] / view.itemsize};
  }
  const py::buffer_info& view = borrow<std::int32_t>(column.attr("codes"));
  if (view.strides[0] != view.itemsize) throw py::type_error("codes must be contiguous.");
  return {.codes = static_cast<const std::int32_t*>(view.ptr),
          .levels = field<Texts>(column, "names"),
          .levels_are_ordered = field<bool>(column, "is_ordered")};
}

}  // namespace bayeslogit::python
