#include "bayeslogit/data/table/bytes/source.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

constexpr std::string_view gzip_mark = "\x1f\x8b";

// Bytes from a source, in pieces that the reader need not use up.
class Buffered : public ByteSource {
 public:
  explicit Buffered(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::span<char> held() { return std::span(bytes_).subspan(used_); }
  void use(std::size_t count) { used_ += count; }

  bool fetch() {
    bytes_.erase(0, used_);
    used_ = 0;
    const std::size_t kept = bytes_.size();
    bytes_.resize(kept + (1 << 16));
    bytes_.resize(kept + source_->read(std::span(bytes_).subspan(kept)));
    return bytes_.size() > kept;
  }

  // Enough for any signature, or else a whole line, since a stream must not wait for more.
  std::string_view start() {
    while (bytes_.size() < 32 && bytes_.find_first_of("\r\n") == std::string::npos && fetch()) {
    }
    return bytes_;
  }

  std::size_t read(std::span<char> buffer) override {
    if (held().empty()) return source_->read(buffer);
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), used_);
    use(count);
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string bytes_;
  std::size_t used_ = 0;
};

// zlib's gzread would wait for a full buffer, and hold back rows that arrive on a slow pipe.
class Gunzip : public ByteSource {
 public:
  Gunzip(std::unique_ptr<Buffered> source, std::string name) : source_(std::move(source)), name_(std::move(name)) {
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> buffer) override {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    for (;;) {
      // Tapes and some archivers pad the last member with zeros.
      while (stream_.total_in == 0 && !source_->held().empty() && source_->held().front() == '\0') source_->use(1);
      const std::span<char> packed = source_->held();
      stream_.next_in = reinterpret_cast<Bytef*>(packed.data());
      stream_.avail_in = packed.size();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      source_->use(packed.size() - stream_.avail_in);
      if (status == Z_STREAM_END) inflateReset(&stream_);  // another member may follow
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) fail_as_damaged();
      if (stream_.avail_out < buffer.size()) return buffer.size() - stream_.avail_out;
      if (!source_->held().empty() || source_->fetch()) continue;
      if (stream_.total_in > 0) fail_as_damaged();
      return 0;
    }
  }

 private:
  [[noreturn]] void fail_as_damaged() const {
    fail(Fault::data, "{}: the gzip data is damaged or cut short. Copy or compress the file again.", printable(name_));
  }

  std::unique_ptr<Buffered> source_;
  std::string name_;
  z_stream stream_{};
};

class Recode : public ByteSource {
 public:
  Recode(std::unique_ptr<ByteSource> source, const std::string& encoding, std::string name)
      : source_(std::move(source)), name_(std::move(name)), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
      fail(Fault::usage, "{} {} is unknown. Common ones are windows-1252, latin1, utf-16 and cp932 (Japanese).",
           Option{"encoding"}, quote(encoding));
    }
  }
  Recode(const Recode&) = delete;
  Recode& operator=(const Recode&) = delete;
  ~Recode() override { iconv_close(converter_); }

  std::size_t read(std::span<char> buffer) override {
    for (;;) {
      char* in = source_.held().data();
      std::size_t in_left = source_.held().size();
      char* out = buffer.data();
      std::size_t out_left = buffer.size();
      const bool failed = iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
      const bool illegal = failed && errno == EILSEQ;
      source_.use(source_.held().size() - in_left);
      line_ += std::count(buffer.data(), out, '\n');
      if (out != buffer.data()) return out - buffer.data();
      if (!illegal && source_.fetch()) continue;
      if (source_.held().empty()) {
        // An encoding with combining marks holds back each letter until it has seen the next.
        iconv(converter_, nullptr, nullptr, &out, &out_left);
        return out - buffer.data();
      }
      fail(Fault::data, "{}, line {}: the text is not in the encoding that {} names.", printable(name_), line_,
           Option{"encoding"});
    }
  }

 private:
  Buffered source_;
  std::string name_;
  iconv_t converter_;
  std::size_t line_ = 1;
};

// Turns columns that are aligned with spaces and tabs into cells with one space between them. Quoted cells and line
// ends stay as they are.
class BlankSqueezer : public ByteSource {
 public:
  explicit BlankSqueezer(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::size_t read(std::span<char> buffer) override {
    while (used_ == text_.size()) {
      const std::size_t count = source_->read(buffer);
      if (count == 0) return 0;
      text_.clear();
      used_ = 0;
      for (const char byte : buffer.first(count)) take(byte);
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
  std::string text_;
  std::size_t used_ = 0;
  State state_ = State::line_start;
  std::string_view unread_mark_ = "\xEF\xBB\xBF";  // a byte-order mark starts no cell
};

}  // namespace

class Input::Raw : public ByteSource {
 public:
  explicit Raw(Input& input, std::uint64_t end = UINT64_MAX) : input_(input), end_(end) {}
  std::size_t read(std::span<char> buffer) override {
    return input_.read(buffer.first(std::min<std::uint64_t>(buffer.size(), end_ - input_.position_)));
  }

 private:
  Input& input_;
  std::uint64_t end_;
};

Input::Input(const std::string& path, Passes passes)
    : file_(File::open(path)), origin_(file_.name()), is_pipe_(!file_.is_regular()) {
  if (is_pipe_ && passes == Passes::several) spool_ = File::temporary();
  if (!is_pipe_) start_ = lseek(file_.descriptor(), 0, SEEK_CUR);
}

Input::Input(File file, Origin origin) : file_(std::move(file)), origin_(std::move(origin)), is_pipe_(false) {}

std::unique_ptr<Input> Input::reopened() const {
  const int descriptor = fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail_to("open", name());
  auto input = std::make_unique<Input>(File(descriptor, file_.name()), origin_);
  input->start_ = start_;
  return input;
}

std::size_t Input::read(std::span<char> buffer) {
  std::size_t count = 0;
  if (!is_pipe_) {
    count = file_.read_at(buffer, start_ + position_);
  } else if (position_ < spooled_) {
    count = spool_->read_at(buffer, position_);
  } else {
    pollfd request{file_.descriptor(), POLLIN, 0};
    while (!abandoned_ && poll(&request, 1, 100) <= 0) {
    }
    count = abandoned_ ? 0 : file_.read(buffer);
    if (count == 0) abandoned_ = true;  // a terminal would wait for a second end of file
    if (spool_) spool_->write({buffer.data(), count});
    if (spool_) spooled_ += count;
  }
  position_ += count;
  return count;
}

bool Input::is_plain_file() const {
  if (is_pipe_ || start_ > 0) return false;
  std::string first(gzip_mark.size(), '\0');
  file_.read_at(first, 0);
  return first != gzip_mark;
}

std::unique_ptr<ByteSource> Input::bytes(std::uint64_t begin, std::uint64_t end) {
  position_ = begin;
  return std::make_unique<Raw>(*this, end);
}

std::string_view Input::start() {
  if (started_) return first_bytes_;
  position_ = 0;
  auto plain = std::make_unique<Buffered>(std::make_unique<Raw>(*this));
  if (plain->start().starts_with(gzip_mark))
    plain = std::make_unique<Buffered>(std::make_unique<Gunzip>(std::move(plain), name()));
  first_bytes_ = plain->start();
  started_ = std::move(plain);
  return first_bytes_;
}

File Input::unpacked_copy() {
  const std::unique_ptr<ByteSource> source = bytes(ReadOptions());
  spool_.reset();  // the copy takes its place
  spooled_ = 0;
  File copy = File::temporary();
  std::string buffer(1 << 16, '\0');
  while (const std::size_t count = source->read(buffer)) copy.write({buffer.data(), count});
  return copy;
}

std::unique_ptr<ByteSource> Input::bytes(const ReadOptions& options) {
  start();
  std::unique_ptr<ByteSource> source = std::move(started_);
  if (!options.encoding.empty()) source = std::make_unique<Recode>(std::move(source), options.encoding, name());
  if (options.has_aligned_columns()) source = std::make_unique<BlankSqueezer>(std::move(source));
  return source;
}

}  // namespace bayeslogit
