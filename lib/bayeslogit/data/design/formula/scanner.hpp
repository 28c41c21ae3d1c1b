// The words and signs of a formula or an expression, and errors that point at a place in its text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bayeslogit/support/base/message.hpp"

namespace bayeslogit {

inline constexpr int most_formula_nesting = 64;

class Scanner {
 public:
  struct Word {
    std::string text;
    std::size_t at;
    char quote;  // or 0
  };

  // `columns` are the names that the table has, and `asker` is the option that the text came from.
  Scanner(std::string_view text, std::span<const std::string> columns, const Option& asker)
      : Scanner(text, columns, message("{}", asker), "column") {}
  // For names of another kind, which errors call by the `noun`.
  Scanner(std::string_view text, std::span<const std::string> names, Message asker, std::string_view noun)
      : text_(text), columns_(names), asker_(std::move(asker)), noun_(noun) {}

  std::string_view text() const { return text_; }
  // Of the next sign, past any spaces.
  std::size_t position();
  void move_to(std::size_t position) { at_ = position; }

  // 0 at the end. Here and in accept(), ** is another spelling of ^, as in R.
  char peek();
  bool is_at_any(std::string_view signs) { return signs.find(peek()) != std::string_view::npos; }
  bool accept(std::string_view sign);
  void expect(std::string_view sign);
  bool is_at_word();
  Word word();
  // The column's own spelling.
  std::optional<std::string> find(const Word& name) const;
  std::string resolve(const Word& name) const;
  // The text from there to here, without the spaces outside quotes.
  std::string typed_since(std::size_t position) const;

  [[noreturn]] void refuse(const Message& why, std::size_t at) const;
  [[noreturn]] void refuse(const Message& why) { refuse(why, position()); }
  [[noreturn]] void refuse_unexpected();
  void require_utf8() const;

 private:
  std::string_view text_;
  std::span<const std::string> columns_;
  Message asker_;
  std::string_view noun_;
  std::size_t at_ = 0;
};

bool is_name_byte(char byte);

}  // namespace bayeslogit
