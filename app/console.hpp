#pragma once

#include <string>
#include <vector>

#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/base/stopwatch.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit::app {

// Results go to standard output; notes, progress and errors to standard error.
class Console {
 public:
  Notes notes;

  // Progress shows only on a terminal, and only once the work has taken a second.
  Context context(int threads, bool show_progress);

  // Ends the program quietly if the reader has gone.
  static void print(std::string_view results);
  // For a command that has a file to save even then. False if the reader has gone.
  static bool print_if_read(std::string_view results);
  // For news of a file that is already replaced, after which nothing may fail.
  static void confirm(std::string_view news);
  // If a file is to be saved to standard output, all else goes to standard error, so that the file stays whole.
  static void make_way_for(const std::string& path);
  void show_notes();
  void show_error(std::string_view message);

  static bool output_is_terminal();
  static bool output_has_colour();

 private:
  void show_progress(const Progress& progress);
  void clear_progress();

  Stopwatch clock_;
  std::size_t notes_shown_ = 0;
  std::string stage_;
  double next_progress_ = 1;
  bool progress_is_shown_ = false;
};

}  // namespace bayeslogit::app
