#include "console.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "bayeslogit/output/flags.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/output_file.hpp"

namespace bayeslogit::app {
namespace {

bool takes_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && !(refusal && *refusal) && !(terminal && std::string_view(terminal) == "dumb");
}

bool write_whole(std::string_view text, std::FILE* stream) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

void Console::tell(const std::string& line) { static_cast<void>(std::fputs(line.c_str(), stderr)); }

void Console::tell(std::string_view label, int hue, std::string_view message) {
  tell(takes_colour(STDERR_FILENO) ? fmt::format("\033[{}m{}:\033[0m {}\n", hue, label, message)
                                   : fmt::format("{}: {}\n", label, message));
}

void Console::make_way_for(const std::string& path) {
  if (is_standard_output(path)) results_ = stderr;
}

bool Console::is_screen() const { return isatty(fileno(results_)) != 0; }

bool Console::has_colour() const { return takes_colour(fileno(results_)); }

Context Console::context(bool show_progress) {
  if (!show_progress || isatty(STDERR_FILENO) == 0) return {};
  return {0, [this](const Progress& progress) { this->show_progress(progress); }};
}

void Console::show_progress(const Progress& progress) {
  if (!progress.stage.empty()) stage_ = progress.stage;
  const double now = clock_.seconds();
  if (now < next_progress_) return;
  next_progress_ = now + 0.2;
  progress_is_shown_ = true;
  const std::string share = progress.total > 0 ? fmt::format(", {:.0f}%{}", 100 * progress.done / progress.total,
                                                             progress.stage.empty() ? " of a pass" : "")
                                               : "";
  tell(fmt::format("\r{:<50}", fmt::format("{:.0f} s: {}{}", now, stage_, share)));
}

void Console::clear_progress() {
  if (std::exchange(progress_is_shown_, false)) tell(fmt::format("\r{:<50}\r", ""));
}

bool Console::write(std::string_view results) {
  if (write_whole(results, results_)) return true;
  if (errno == EPIPE) return false;
  fail(Fault::data, "cannot write to standard output: {}.", std::generic_category().message(errno));
}

void Console::print(std::string_view results) {
  if (!write(results)) std::_Exit(0);  // the reader has all that it wants
}

void Console::confirm(std::string_view news) { write_whole(news, results_); }

void Console::show_notes() {
  clear_progress();
  for (; notes_shown_ < notes.size(); ++notes_shown_) tell("note", 33, notes[notes_shown_].render(as_flag));
}

void Console::show_error(std::string_view message) {
  show_notes();
  tell("error", 31, message);
}

}  // namespace bayeslogit::app
