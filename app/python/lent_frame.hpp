#pragma once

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

 private:
  template <class T>
  const py::buffer_info& borrow(py::handle array);
  FrameColumn lend(const py::object& column);

  py::handle columns_;
  Frame frame_;
  std::vector<py::buffer_info> lent_;
};

}  // namespace bayeslogit::python
