// The options that the library's messages may name. Each front end has its own way to write them.
#pragma once

#include <string_view>

namespace bayeslogit {

struct Option {
  std::string_view name;
  std::string_view value{};  // a literal: a choice such as "impute", or a placeholder such as "COLUMN"

  // The option set to a value, as in option::missing("impute").
  constexpr Option operator()(std::string_view choice) const { return {name, choice}; }
};

namespace option {

inline constexpr Option allow_repeat{"allow-repeat"};
inline constexpr Option always{"always"};
inline constexpr Option categorical{"categorical"};
inline constexpr Option data{"data"};
inline constexpr Option decimal{"decimal"};
inline constexpr Option delimiter{"delimiter"};
inline constexpr Option draws{"draws"};
inline constexpr Option effort{"effort"};
inline constexpr Option encoding{"encoding"};
inline constexpr Option family{"family"};
inline constexpr Option force{"force"};
inline constexpr Option forget{"forget"};
inline constexpr Option formula{"formula"};
inline constexpr Option header{"header"};
inline constexpr Option ignore{"ignore"};
inline constexpr Option keep{"keep"};
inline constexpr Option levels{"levels"};
inline constexpr Option link{"link"};
inline constexpr Option memory{"memory"};
inline constexpr Option method{"method"};
inline constexpr Option missing{"missing"};
inline constexpr Option model{"model"};
inline constexpr Option na{"na"};
inline constexpr Option new_levels{"new-levels"};
inline constexpr Option numeric{"numeric"};
inline constexpr Option offset{"offset"};
inline constexpr Option order{"order"};
inline constexpr Option output{"output"};
inline constexpr Option population{"population"};
inline constexpr Option positive{"positive"};
inline constexpr Option predictive{"predictive"};
inline constexpr Option prior{"prior"};
inline constexpr Option prior_scale{"prior-scale"};
inline constexpr Option raw_text{"raw-text"};
inline constexpr Option ref{"ref"};
inline constexpr Option refit{"refit"};
inline constexpr Option search{"search"};
inline constexpr Option seed{"seed"};
inline constexpr Option skip{"skip"};
inline constexpr Option skip_rows{"skip-rows"};
inline constexpr Option strata{"strata"};
inline constexpr Option subset{"subset"};
inline constexpr Option target{"target"};
inline constexpr Option threshold{"threshold"};
inline constexpr Option trials{"trials"};
inline constexpr Option weights{"weights"};

}  // namespace option
}  // namespace bayeslogit
