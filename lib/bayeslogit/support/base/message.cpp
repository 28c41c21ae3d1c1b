#include "bayeslogit/support/base/message.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

std::string by_name(const Option& option) {
  if (option.is_command()) return "the command " + option.value;
  return fmt::format("the option {}{}{}", option.name, option.value.empty() ? "" : " = ", option.value);
}

}  // namespace

struct Message::Alternatives {
  Option option;
  Message advice;
  Message otherwise;
};

void Message::add(std::string_view text) { arguments_.emplace_back(std::string(text)); }
void Message::add(double number) { arguments_.emplace_back(number); }
void Message::add(std::int64_t number) { arguments_.emplace_back(number); }
void Message::add(std::uint64_t number) { arguments_.emplace_back(number); }
void Message::add(const Option& option) { arguments_.emplace_back(option); }
void Message::add(const Message& part) { arguments_.emplace_back(std::make_shared<const Message>(part)); }

Message if_offered(const Option& option, Message advice, Message otherwise) {
  using Alternatives = Message::Alternatives;
  Message result = message("{}", "");
  result.arguments_.front() =
      std::make_shared<const Alternatives>(Alternatives{option, std::move(advice), std::move(otherwise)});
  return result;
}

std::string Message::render(Wording wording) const {
  fmt::dynamic_format_arg_store<fmt::format_context> shown;
  const auto show = [&]<class T>(const T& argument) {
    if constexpr (std::is_same_v<T, Option>) {
      shown.push_back(wording(argument).value_or(by_name(argument)));
    } else if constexpr (std::is_same_v<T, std::shared_ptr<const Message>>) {
      shown.push_back(argument->render(wording));
    } else if constexpr (std::is_same_v<T, std::shared_ptr<const Alternatives>>) {
      shown.push_back((wording(argument->option) ? argument->advice : argument->otherwise).render(wording));
    } else {
      shown.push_back(argument);
    }
  };
  for (const Argument& argument : arguments_) std::visit(show, argument);
  return fmt::vformat(pattern_, shown);
}

std::string Message::text() const {
  return render([](const Option& option) { return std::optional(by_name(option)); });
}

Message listed(const std::vector<Message>& items, std::size_t most) {
  const std::size_t shown = items.size() > most + 1 ? most : items.size();
  Message list = items.front();
  for (std::size_t i = 1; i < shown; ++i)
    list = message("{}{}{}", list, i + 1 == items.size() ? " and " : ", ", items[i]);
  return shown == items.size() ? list : message("{} and {} more", list, with_commas(items.size() - shown));
}

std::vector<std::string> render(const Notes& notes, Wording wording) {
  std::vector<std::string> texts;
  texts.reserve(notes.size());
  for (const Message& note : notes) texts.push_back(note.render(wording));
  return texts;
}

}  // namespace bayeslogit
