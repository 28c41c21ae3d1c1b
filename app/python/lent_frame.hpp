#pragma once

#include "bayeslogit/data/design/dataset.hpp"
#include "bayeslogit/data/table/frame.hpp"
#include "binding.hpp"

namespace bayeslogit::python {

// A _columns.Columns as a Frame. It keeps alive the arrays that it has lent, and must end with the GIL held.
class LentFrame {
 public:
  explicit LentFrame(py::handle columns);
  LentFrame(const LentFrame&) = delete;
  LentFrame& operator=(const LentFrame&) = delete;

  const Frame& frame() const { return frame_; }
  DataSource source(ReadOptions reading) const;

 private:
  template <class T>
  const py::buffer_info& borrow(py::handle array);
  FrameColumn lend(const py::object& column);

  py::handle columns_;
  Frame frame_;
  std::vector<py::buffer_info> lent_;
};

inline bool is_from_program(const Model& model) { return !model.training.command.empty(); }

// What the program read as missing in training is missing in a frame too. Otherwise text means what it says.
inline ReadOptions reading_of(const Model& model) {
  return is_from_program(model) ? model.training.reading : ReadOptions{.missing_tokens = {}};
}

}  // namespace bayeslogit::python
