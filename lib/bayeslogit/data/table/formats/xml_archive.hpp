// A zip archive of XML parts, as a workbook is. libzip unpacks it and Expat parses it, a piece at a time.
#pragma once

#include <functional>
#include <memory>

#include "bayeslogit/data/table/bytes/source.hpp"

struct zip;

namespace bayeslogit {

// Names come without their namespace's prefix.
struct XmlElement {
  std::string_view name;
  const char** attributes;

  // Empty if it is absent.
  std::string_view operator[](std::string_view attribute) const;
};

class XmlArchive {
 public:
  static constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30;  // of all that is unpacked

  struct Handlers {
    std::function<void(const XmlElement&)> on_start;
    // Optional. It gets the text since the last start tag, and returns whether to go on.
    std::function<bool(std::string_view name, const std::string& text)> on_end;
  };

  explicit XmlArchive(const Input& input);

  bool has(const std::string& part) const;
  // Fails before it starts if the part says that it unpacks past `limit`.
  void read(const std::string& part, const Handlers& handlers, std::uint64_t limit = most_bytes);

  [[noreturn]] void fail_as_damaged(std::string_view sign) const;
  [[noreturn]] void fail_as_too_large(std::string_view limit) const;

 private:
  std::string name_;
  std::shared_ptr<zip> zip_;
  std::uint64_t unpacked_ = 0;
};

}  // namespace bayeslogit
