#pragma once

#include <cstdio>

#include "bayeslogit/commands/door.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"

namespace bayeslogit::app {

// Results go to standard output; notes, progress and errors to standard error.
class Console : public Terminal {
 public:
  Notes notes;

  // Progress shows only on a terminal, and only once the work has taken a second.
  Context context(bool show_progress);
  void show_error(std::string_view message);

  void show_notes() override;
  bool write(std::string_view results) override;
  void print(std::string_view results) override;
  void confirm(std::string_view news) override;
  void tell(const std::string& line) override;
  void make_way_for(const std::string& path) override;
  bool is_screen() const override;
  bool has_colour() const override;

 private:
  void show_progress(const Progress& progress);
  void clear_progress();
  void tell(std::string_view label, int hue, std::string_view message);

  std::FILE* results_ = stdout;
  Stopwatch clock_;
  std::size_t notes_shown_ = 0;
  std::string stage_;
  double next_progress_ = 1;
  bool progress_is_shown_ = false;
};

}  // namespace bayeslogit::app
