// What is known of every option. Flags, the help, the man page, completion, the keywords of other languages and the
// commands that a report quotes all derive from the table in table.cpp.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bayeslogit {

struct OptionInfo {
  enum class Type {
    flag,    // on or off
    text,    // UTF-8
    path,    // any bytes
    choice,  // one of `choices`, in any letter case
    number,  // within `range`, or else one of `choices`
    whole,   // within `range`
    size,    // of memory, such as 256M
    list,    // of texts, which are typed with commas between them
    texts,   // each of which may hold commas, so the flag is repeated
    paths,
  };
  enum class Role {
    result,   // it bears on the result, so a model records it and a report quotes it
    reading,  // it says where a file is or how to read it. A model records these too
    work,     // it says how to do the work, or what to show and save
    program,  // it concerns the program's own input and output, so no other front end offers it
    caller,   // the reverse: it has no flag
  };
  struct Range {
    double least = 0;
    double greatest = 0;
    std::string_view described;  // as in "takes a share from 0 to 1"; a whole number needs none
  };

  std::string_view name;
  Type type = Type::flag;
  std::string_view placeholder;  // for its value, in the help. Empty where the choices stand for it
  std::string_view help;
  std::vector<std::string_view> choices;  // in the order of the enumeration that they stand for
  Range range;
  std::vector<std::pair<std::string_view, std::string_view>> aliases;  // another spelling, and its choice
  std::string_view preset;                                             // empty if there is none, or it depends
  std::string_view commands;                                           // those that take it, with spaces between
  std::string_view group;                                              // its heading in the help
  Role role = Role::result;
  char letter = 0;

  bool repeats() const { return type >= Type::list; }
  bool names_files() const { return type == Type::path || type == Type::paths; }
  bool serves(std::string_view command) const;
  // As the help shows them: "COLUMN" or "yes|no", and the help with the default after it.
  std::string value_text() const;
  std::string help_text() const;
};

// In the order of the help. A name that means different things to different commands has a row for each meaning.
const std::vector<OptionInfo>& all_options();

// Null if that command has no such option. An empty command stands for any.
const OptionInfo* find_option(std::string_view command, std::string_view name);

}  // namespace bayeslogit
