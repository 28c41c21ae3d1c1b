// These names are the file format. Changing one needs a migration, which the saved fixtures will show.
#include "bayeslogit/analysis/model/model_json.hpp"

#include <numeric>
#include <set>

#include "bayeslogit/analysis/model/json_fields.hpp"
#include "bayeslogit/analysis/options/table.hpp"
#include "bayeslogit/error.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"

namespace bayeslogit {

// The outcome and the prior.

static void list_fields(JsonFields field, Response& x) {
  field("target", x.target)("positive", x.positive)("negative", x.negative)("pooled", x.pooled);
  field("trials", x.trials)("weights", x.weights)("offset", x.offset).if_set("positives", x.positives);
  field.if_set("trials_are_non_events", x.trials_are_non_events).if_set("holds_proportions", x.holds_proportions);
  if (field.has("family", !x.is_binary())) field.at("family").name(x.family, family_names, "family");
  require_in_file(x.is_binary() || !x.trials, "trials without a binomial outcome");
  if (x.is_matched()) {
    field("strata", made_present(x.strata));
    if (field.is_reading()) x.strata_columns = {*x.strata};
    if (field.has("strata_columns", x.strata_columns.size() > 1)) field("strata_columns", x.strata_columns);
    if (x.weights) field.if_set("weights_count_sets", x.weights_count_sets);
    const std::set distinct(x.strata_columns.begin(), x.strata_columns.end());
    require_in_file(!distinct.empty() && distinct.size() == x.strata_columns.size(), "the strata are out of range");
  }
  if (x.has_classes()) {
    field("classes", x.classes)("shown_classes", x.shown_classes);
    const auto is_shown = [&](const std::string& label) { return std::ranges::count(x.shown_classes, label) == 1; };
    require_in_file(
        x.classes.size() >= 2 && x.classes.size() <= most_classes && std::ranges::all_of(x.classes, is_shown),
        "the classes are out of range");
  }
  if (!field.has("link", x.link != &logit_likelihood())) return;
  field.at("link").convert(x.link, &BinomialLikelihood::link_name, [](const std::string& name) {
    for (const BinomialLikelihood* link : all_links()) {
      if (link->link_name() == name) return link;
    }
    reject_name("link", name);
  });
}

static void list_fields(JsonFields field, TermPrior& x) {
  field("mean", x.mean)("sd", x.sd)("degrees_of_freedom", x.degrees_of_freedom);
  field.at("kind").convert(x.family, &PriorFamily::name, [](const std::string& name) {
    const PriorFamily* const family = find_prior_family(name);
    if (!family) reject_name("prior", name);
    return family;
  });
}

static void list_fields(JsonFields field, PriorSettings& x) {
  field("scale", x.scale)("terms", x.terms)("scale_is_learned", x.scale_is_learned);
  if (!field.has("widening", x.scale_may_widen)) return;
  if (field("widening", x.widening).is_reading()) x.scale_may_widen = true;
  require_in_file(x.widening >= 1, "the prior's widening is out of range");
}

// What training measured.

static void list_fields(JsonFields field, Accuracy& x) {
  field.may_be_infinite = true;
  field("shift", x.shift)("sd_error", x.sd_error)("evidence_error", x.evidence_error);
}

static void list_fields(JsonFields field, Scores& x) {
  field("elpd", x.elpd)("elpd_se", x.elpd_se)("brier", x.brier)("brier_se", x.brier_se);
  field.if_set("auc", x.auc)("auc_se", x.auc_se);
  field.if_set("calibration_slope", x.calibration_slope)("calibration_slope_se", x.calibration_slope_se);
}

static void list_fields(JsonFields field, NewLevelScores& x) { field("term", x.term)("scores", x.scores); }
static void list_fields(JsonFields field, DesignRecord& x) { field("clusters", x.clusters)("strata", x.strata); }
static void list_fields(JsonFields field, ChainDiagnostics& x) {
  field("r_hat", x.r_hat)("divergences", x.divergences);
}

static void list_fields(JsonFields field, SamplingSummary& x) {
  field("ess", x.ess)("pareto_k", x.pareto_k)("log_evidence_se", x.log_evidence_se)("tempered", x.tempered);
  field("reached_target", x.reached_target).if_set("chains", x.chains);
}

static void list_fields(JsonFields field, LaplaceRecord& x) {
  field.if_set("log_evidence", x.log_evidence);
  field.may_be_infinite = false;
  field("modes", x.modes)("sds", x.sds);
  require_in_file(x.modes.size() == x.sds.size(), "modes and sds disagree");
}

static void list_fields(JsonFields field, FitRecord& x) {
  field.may_be_infinite = true;
  field("iterations", x.iterations)("log_likelihood", x.log_likelihood).if_set("log_bayes_factor", x.log_bayes_factor);
  field.if_set("check", x.check).if_set("ep_check", x.refined_check).if_set("laplace", x.laplace);
  field.if_set("left_out", x.left_out).if_set("new_levels", x.new_levels);
  field.if_set("sampling", x.sampling).if_set("design", x.design);
}

// Where the rows came from, and how they were read.

static void list_fields(JsonFields field, CodebookEntry& x) {
  field("name", x.name)("label", x.label)("values", x.values);
  field("missing_ranges", x.missing_ranges)("missing_texts", x.missing_texts);
}

static void list_fields(JsonFields field, NumericColumn& x) {
  constexpr std::array<std::string_view, 3> orders{"unknown", "day_first", "month_first"};
  field("name", x.name).at("date_order").name(x.date_order, orders, "order of dates");
  field.if_set("has_bare_numbers", x.has_bare_numbers);
  if (field.has("last_date", true)) field("last_date", x.last_date);
}

static void list_fields(JsonFields field, ReadOptions& x) {
  const auto letter = [&](const char* key, std::optional<char>& given, std::string_view allowed) {
    std::optional<std::string> text = given ? std::optional(std::string(1, *given)) : std::nullopt;
    if (field(key, text).is_reading() && text) given = text->at(0);
    require_in_file(!given || allowed.find(*given) != std::string_view::npos, "an unknown separator");
  };
  field.may_be_any_bytes = true;
  letter("delimiter", x.delimiter, delimiters);
  letter("decimal", x.decimal, ".,");
  field("header", x.header)("skip", x.skip)("encoding", x.encoding)("missing_tokens", x.missing_tokens);
  field.if_set("sheet", x.sheet).if_set("codebook", x.codebook).if_set("skip_rows", x.skip_rows);
  field.if_set("column_tokens", x.column_tokens).if_set("numeric", x.numeric);
}

namespace {

// A switch is true, an option that may repeat has a list, and any other has its text.
void write_options(JsonFields field, const Spec& spec) {
  if (spec.command().empty()) return;
  *field.out = nlohmann::json::object();
  for (const auto& [name, given] : spec.given()) {
    Spec::Items items = given;
    const JsonFields own = field.at(name);
    *own.out = true;
    if (find_option(spec.command(), name)->repeats()) {
      own.value(items);
    } else if (!items.empty()) {
      own.value(items.front());
    }
  }
}

Spec read_options(const nlohmann::json& json, const char* command) {
  if (json.is_null()) return {};
  Spec spec(command);
  for (const auto& [name, value] : json.items()) {
    try {
      spec.set_items(name, value.is_array() ? value.get<Spec::Items>()
                                            : Spec::Items{value == true ? "true" : value.get<std::string>()});
    } catch (const Error&) {
      reject_name("option", name + " = " + value.dump());
    }
  }
  return spec;
}

// As text, since many readers of JSON round large numbers.
void list_hash(JsonFields field, std::uint64_t& hash, std::size_t /*index*/ = 0) {
  field.convert(
      hash, [](std::uint64_t own) { return std::to_string(own); },
      [](const std::string& text) { return std::stoull(text); });
}

void list_batch(JsonFields field, Batch& x, std::size_t index) {
  field.may_be_any_bytes = true;
  field("files", x.files)("folder", x.folder)("forgotten", x.forgotten)("by_laplace", x.by_laplace);
  field.if_set("errors", x.errors).if_set("class_trials", x.class_trials);
  Totals& totals = x.totals;
  field("rows_read", totals.rows_read)("rows_used", totals.rows_used)("events", totals.events)("trials", totals.trials);
  field.if_set("rows_excluded", totals.rows_excluded).if_set("totals_rows", totals.totals_rows);
  field.if_set("strata", totals.strata);
  list_hash(field.at("outcome_hash"), totals.outcome_hash);
  list_hash(field.at("sketch"), totals.sketch);
  field.at("fingerprints").each(x.file_fingerprints, list_hash);
  if (!field.is_reading()) return write_options(field.at("options"), x.spec);
  x.spec = read_options(field.in->at("options"), index == 0 ? "train" : "update");
  totals.fingerprint = std::reduce(x.file_fingerprints.begin(), x.file_fingerprints.end());
  require_below(static_cast<double>(totals.rows_excluded), static_cast<double>(totals.rows_read) + 1);
  require_in_file(x.files.size() == x.file_fingerprints.size(), "files and fingerprints disagree");
}

void list_training(JsonFields field, Provenance& x) {
  field.at("batches").each(x.batches, list_batch);
  require_in_file(!x.batches.empty(), "no training batch");
  field("reading", x.reading)("has_header", x.has_header)("exact_frame", x.had_exact_frame);
  field.at("decimal_comma")
      .convert(
          x.decimal_mark, [](char mark) { return mark == ','; }, [](bool comma) { return comma ? ',' : '.'; });
  if (field.has("subset", x.subset.has_value()))
    list_expression(field.at("subset"), made_present(x.subset), parse_condition);
  if (!field.has("python", !x.python_record.empty())) return;
  field.at("python").convert(
      x.python_record, [](const std::string& text) { return nlohmann::json::parse(text); },
      [](const nlohmann::json& json) { return json.dump(); });
}

void require_parts_agree(const Model& model) {
  const auto& [response, encoding, record] = std::tie(model.response, model.encoding, model.record);
  const std::vector<Term>& terms = encoding.terms;
  require_in_file(!record || !record->laplace || std::ssize(record->laplace->modes) == Layout(encoding).shape.size(),
                  "the Laplace approximation and the terms disagree");
  require_in_file(!record || !record->new_levels || record->new_levels->term < encoding.groups.size(),
                  "scores of a group that is not there");
  require_in_file(!model.is_average() || model.inclusion.size() == terms.size(), "inclusions and terms disagree");
  require_in_file(model.prior.terms.size() == terms.size(), "priors and terms disagree");
  const bool may_lack_intercept = terms.size() > 1 && response.is_binary() && encoding.groups.empty();
  require_in_file(response.is_matched() ? terms.front().is_absorbed && !std::ranges::all_of(terms, &Term::is_absorbed)
                                        : std::ranges::none_of(std::span(terms).subspan(1), &Term::is_absorbed) &&
                                              (!terms.front().is_absorbed || may_lack_intercept),
                  "the terms do not fit the outcome");
  require_in_file(encoding.groups.empty() || response.is_binary() || response.is_ordered(),
                  "the groups do not fit the outcome");
  for (const Batch& batch : model.training.batches)
    require_in_file(batch.class_trials.size() == response.classes.size(), "classes and counts disagree");
}

void list_model(JsonFields field, Model& x) {
  field("response", x.response);
  if (auto& condition = x.response.condition; field.has("condition", condition.has_value()))
    list_expression(field.at("condition"), made_present(condition).expression);
  list_encoding(field.at("encoding"), x.encoding);
  if (field.is_reading()) x.encoding.outcome = x.response;
  field("prior", x.prior)("log_evidence", x.log_evidence)("inclusion", x.inclusion).if_set("record", x.record);
  field.at("method").name(x.method, method_names, "method");
  const JsonFields asked = field.at("asked_method");
  if (asked.out) *asked.out = "default";
  if (asked.in ? *asked.in != "default" : x.asked_method.has_value())
    asked.name(made_present(x.asked_method), method_choices, "method");
  list_training(field.at("training"), x.training);
  if (field.has("groups", !x.encoding.groups.empty())) list_groups(field.at("groups"), x);
  if (field.is_reading()) require_parts_agree(x);
  if (field.has("study", !x.response.study.is_plain())) list_study(field.at("study"), x);
}

}  // namespace

nlohmann::json describe_model(const Model& model) {
  nlohmann::json json;
  list_model({.out = &json}, const_cast<Model&>(model));  // writing changes nothing
  return json;
}

Model model_from_description(const nlohmann::json& json) {
  Model model;
  list_model({.in = &json}, model);
  return model;
}

}  // namespace bayeslogit
