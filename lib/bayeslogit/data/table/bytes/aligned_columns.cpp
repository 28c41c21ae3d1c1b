#include "bayeslogit/data/table/bytes/aligned_columns.hpp"

#include <string_view>
#include <utility>

namespace bayeslogit {

namespace {

class BlankSqueezer : public ByteSource {
 public:
  explicit BlankSqueezer(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::size_t read(std::span<char> buffer) override {
    while (used_ == text_.size()) {
      const std::size_t count = source_->read(piece_);
      if (count == 0) return 0;
      text_.clear();
      used_ = 0;
      for (const char byte : std::string_view(piece_).substr(0, count)) take(byte);
    }
    const std::size_t count = text_.copy(buffer.data(), buffer.size(), used_);
    used_ += count;
    return count;
  }

 private:
  enum class State { line_start, gap, bare, quoted, closed };

  void take(char byte) {
    if (unread_mark_.starts_with(byte)) {
      unread_mark_.remove_prefix(1);
      text_ += byte;
      return;
    }
    unread_mark_ = {};
    if (state_ == State::quoted) {
      if (byte == '"') state_ = State::closed;
    } else if (byte == ' ' || byte == '\t') {
      if (state_ != State::line_start) state_ = State::gap;
      return;
    } else if (byte == '\n' || byte == '\r') {
      state_ = State::line_start;
    } else {
      if (state_ == State::gap) text_ += ' ';
      state_ = byte == '"' && state_ != State::bare ? State::quoted : State::bare;
    }
    text_ += byte;
  }

  std::unique_ptr<ByteSource> source_;
  std::string piece_ = std::string(1 << 16, '\0');
  std::string text_;
  std::size_t used_ = 0;
  State state_ = State::line_start;
  std::string_view unread_mark_ = "\xEF\xBB\xBF";  // a byte-order mark starts no cell
};

}  // namespace

std::unique_ptr<ByteSource> squeeze_blanks(std::unique_ptr<ByteSource> source) {
  return std::make_unique<BlankSqueezer>(std::move(source));
}

}  // namespace bayeslogit
