#pragma once

#include <map>
#include "bayeslogit/data/design/model_spec.hpp"
#include "bayeslogit/data/design/response.hpp"

namespace bayeslogit {

// The grades of an ordinal outcome, and the classes of a multinomial one.

// Fails, as bad usage, if a flag has no meaning for the response's family.
void require_flags_of_family(const ModelSpec& spec, const Response& response);

// Among `candidates`, the column that is plainly such an outcome. Fails if there is none.
std::size_t guess_class_target(const Table& table, std::span<const std::size_t> candidates, Notes& notes);

// Fails if the target has a value such as 99 that looks like a code for a missing answer.
void refuse_codes_among_classes(const Table& table, std::size_t target, Family family);

// Sets the response's classes from the target's values. It takes the target's own entry out of `references`.
void choose_classes(const Table& table, std::size_t target, const std::vector<std::string>& order,
                    std::map<std::string, std::string>& references, Response& response);

// The trials of each class in the rows used. Fails, naming the place, if a row has none of the classes.
std::vector<double> count_classes(const Table& table, const Response& response, const OutcomeReader& outcomes,
                                  bool is_training);

// Takes the classes without rows out of the response and out of their `trials`. Fails unless two are left.
void drop_empty_classes(bool is_ordered_by_user, Response& response, std::vector<double>& trials, Notes& notes);

}  // namespace bayeslogit
