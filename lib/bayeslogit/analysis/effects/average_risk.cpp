#include "bayeslogit/analysis/effects/average_risk.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include "bayeslogit/analysis/effects/averaging/averager.hpp"
#include "bayeslogit/support/base/fail.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

namespace {

constexpr double least_sample = 512;
constexpr double greatest_sample = 16'384;
constexpr std::size_t many_scenarios = 64;
constexpr std::size_t centre_sample = 65'536;
constexpr std::size_t many_rows = 131'072;
constexpr std::size_t many_subgroups = 48;  // past these there are fewer draws, and sooner in a long table
constexpr double most_results = 50'000;

// Sizes of each subgroup's samples; 0 stands for all rows.
struct Plan {
  std::size_t rows = 0;
  std::size_t centre_rows = 0;

  auto operator<=>(const Plan&) const = default;
};

Plan plan_for(std::size_t scenarios, double work_per_draw, const Dataset& data, std::size_t subgroups, Index weights) {
  const std::size_t all_rows = data.totals.rows_used;
  const auto parts = static_cast<double>(subgroups);
  // The sample's noise grows with the number of weights, and not with the rows. So a long table needs no more.
  const double enough =
      all_rows > many_rows ? std::clamp(32 * static_cast<double>(weights), 2'048.0, greatest_sample) : greatest_sample;
  const double affordable = std::min(work_per_draw / static_cast<double>(scenarios), enough) / parts;
  const std::size_t rows = std::bit_floor(static_cast<std::size_t>(std::max(affordable, least_sample)));
  if (all_rows <= 2 * rows * subgroups) return {};
  return {rows, scenarios > many_scenarios && all_rows > many_rows ? centre_sample : 0};
}

double odds_at(double risk) { return std::max(risk, 1e-100) / std::max(1 - risk, 1e-16); }

std::array<Matrix, 2> draw_risks(const Dataset& data, const Subgroups& subgroups, const Averager& average, Index draws,
                                 const Plan& plan, Stream stream, const Context& context) {
  if (plan.rows == 0) return {average(nullptr, 0, draws, context), Matrix()};
  std::optional<RowSample> large;
  if (plan.centre_rows > 0) large.emplace(data, subgroups, plan.centre_rows, (stream / 2).key);
  const Vector centre = average(large ? &*large : nullptr, draws, 1, context).col(0);
  std::array<Matrix, 2> halves;
  for (const std::size_t half : {0, 1}) {
    const RowSample sample(data, subgroups, plan.rows / 2, (stream / half).key);
    Matrix& risks = halves[half] = average(&sample, 0, draws + 1, context);
    Vector factors(centre.size());
    for (Index row = 0; row < centre.size(); ++row) factors[row] = odds_at(centre[row]) / odds_at(risks(row, draws));
    for (Index d = 0; d < draws; ++d) {
      for (Index row = 0; row < centre.size(); ++row)
        risks(row, d) = 1 / (1 + 1 / (factors[row] * odds_at(risks(row, d))));
    }
    risks.conservativeResize(risks.rows(), draws);
  }
  return halves;
}

// Each risk is multiplied by exp(error / R), and the classes are scaled to add up to 1 again, so none leaves its range.
void add_sampling_errors(Matrix& risks, const Vector& centre, const Matrix& errors, Index outcomes, Index subgroups) {
  const auto factor = [](double error, double risk) {
    return std::exp(std::clamp(error / std::max(risk, 1e-12), -30.0, 30.0));
  };
  for (Index d = 0; d < risks.cols(); ++d) {
    for (Index cell = 0; cell < risks.rows() / outcomes; ++cell) {
      const Index first = cell / subgroups * outcomes * subgroups + cell % subgroups;
      double sum = outcomes > 1 ? 0 : std::max(1 - risks(first, d), 0.0) * factor(-errors(first, d), 1 - centre[first]);
      const Index end = first + outcomes * subgroups;
      for (Index row = first; row < end; row += subgroups) sum += risks(row, d) *= factor(errors(row, d), centre[row]);
      for (Index row = first; row < end; row += subgroups) risks(row, d) /= sum;
    }
  }
}

}  // namespace

void RiskEffort::operator+=(const RiskEffort& other) {
  for (const auto count : {&RiskEffort::draws, &RiskEffort::rows_sampled, &RiskEffort::rows_at_centre}) {
    if (this->*count == 0 || (other.*count > 0 && other.*count < this->*count)) this->*count = other.*count;
  }
}

RiskDraws RiskAnswer::operator()(std::size_t scenario, std::size_t subgroup, std::size_t outcome) const {
  const auto row = static_cast<Index>((scenario * outcomes + outcome) * subgroups + subgroup);
  return {values.row(row), by_other_half.size() > 0 ? Vector(by_other_half.row(row)) : Vector()};
}

std::vector<std::string> risk_classes(const Response& response) {
  return response.has_classes() ? response.classes : std::vector<std::string>(1);
}

std::optional<std::string> why_unanswerable(const Dataset& data, const RiskQuestion& question) {
  const Encoding& encoding = data.encoding;
  if (std::ranges::none_of(question.front(), [&](const Edit& edit) { return feeds_derived(encoding, edit.column); }))
    return std::nullopt;
  const ColumnEditor editor(data, Layout(encoding), question.front());
  ColumnEditor::Scratch scratch;
  std::vector<double> stored;
  for (std::size_t b = 0; b < data.table.blocks.size() && scratch.undefined.empty(); ++b) {
    const TableBlock block = data.table.load(b, stored);
    for (const Scenario& scenario : question) editor.edit(block, scenario, scratch);
  }
  return scratch.undefined.empty() ? std::nullopt : std::optional(scratch.undefined);
}

RiskAnswers average_risks(const Dataset& data, const Subgroups& subgroups, const Posterior& posterior,
                          std::span<const RiskQuestion> questions, std::size_t columns, const RiskOptions& options,
                          const Context& context) {
  if (questions.empty()) return {};
  const std::size_t outcomes = risk_classes(data.response).size();
  const auto rows_of = [&](const RiskQuestion& question) {
    return static_cast<Index>(question.size() * outcomes * subgroups.size());
  };
  double results = 0;
  for (const RiskQuestion& question : questions) results += static_cast<double>(rows_of(question));
  if (results > most_results)
    fail(Fault::usage, "that takes {} averages, and the limit is {}. Ask about fewer columns, values or subgroups.",
         with_commas(results), with_commas(most_results));
  const bool is_crowded = subgroups.size() > (data.totals.rows_used > many_rows ? many_subgroups / 4 : many_subgroups);

  const Stream stream{options.seed};
  const auto regroups = [&](const RiskQuestion& question) {
    return std::ranges::any_of(question.front(), [&](const Edit& edit) {
      return std::ranges::any_of(data.encoding.groups,
                                 [&](const GroupTerm& term) { return groups_by(data.encoding, term, edit.column); });
    });
  };
  const WeightDraws draws(data.encoding, posterior, is_crowded ? std::min<Index>(options.draws, 1'000) : options.draws,
                          std::ranges::any_of(questions, regroups) ? ColumnEditor::spare_levels : 0, stream / 0,
                          context);
  RiskAnswers result{std::vector<RiskAnswer>(questions.size())};
  result.effort.draws = draws.count();
  const double work_per_draw =
      options.work / static_cast<double>(std::max<std::size_t>(columns, 1) * result.effort.draws * outcomes);
  std::map<Plan, std::vector<const RiskQuestion*>> groups;
  for (const RiskQuestion& question : questions) {
    const std::size_t levels =
        question.front().size() == 1 ? data.encoding.columns[question.front().front().column].levels.size() : 0;
    groups[plan_for(std::max(levels, question.size()), work_per_draw, data, subgroups.size(),
                    posterior.gaussian.size())]
        .push_back(&question);
  }
  for (const auto& [plan, group] : groups) {
    result.effort += {0, plan.rows, plan.centre_rows};
    const Averager average(data, subgroups, draws, options.population, group);
    std::array<Matrix, 2> halves = draw_risks(data, subgroups, average, draws.count(), plan, stream / 1, context);
    if (data.survey) {
      const Vector centre = average(nullptr, draws.count(), 1, context).col(0);
      const Matrix errors = average.sampling_errors(centre, stream / 2, context);
      for (Matrix& half : halves)
        add_sampling_errors(half, centre, errors, static_cast<Index>(outcomes), std::ssize(subgroups));
    }
    const auto& [values, other] = halves;
    Index first = 0;
    for (const RiskQuestion* question : group) {
      const Index rows = rows_of(*question);
      result.answers[question - questions.data()] = {
          subgroups.size(), outcomes, values.middleRows(first, rows),
          other.size() > 0 ? Matrix(other.middleRows(first, rows)) : Matrix()};
      first += rows;
    }
  }
  return result;
}

}  // namespace bayeslogit
