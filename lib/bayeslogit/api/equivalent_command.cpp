#include "bayeslogit/api/equivalent_command.hpp"

#include "bayeslogit/data/design/outcomes/kind.hpp"
#include "bayeslogit/data/table/number.hpp"
#include "bayeslogit/inference/fit/method.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit::api {

namespace {

struct FlagWords {
  std::vector<std::string> words;

  // These add nothing for an empty value.
  void add(const std::string& flag, std::string_view value) {
    if (!value.empty()) words.insert(words.end(), {"--" + flag, std::string(value)});
  }

  void add_list(const std::string& flag, std::vector<std::string> items) {
    for (std::string& item : items) {
      if (item.find(',') != std::string::npos) item.insert(0, "`").append("`");
    }
    add(flag, joined(items, ","));
  }

  void add_method(std::optional<v1::Method> method) {
    if (method) add("method", name_of(static_cast<Method>(*method)));
  }

  void add_reading(const v1::CsvOptions& csv) {
    if (csv.delimiter) add("delimiter", std::string(1, *csv.delimiter));
    if (csv.decimal) add("decimal", std::string(1, *csv.decimal));
    if (csv.header) add("header", *csv.header ? "yes" : "no");
    if (csv.skip > 0) add("skip", std::to_string(csv.skip));
    if (csv.skip_rows > 0) add("skip-rows", std::to_string(csv.skip_rows));
    add("encoding", csv.encoding);
    if (!csv.na) return;
    const std::size_t before = words.size();
    add_list("na", *csv.na);
    if (words.size() == before) words.insert(words.end(), {"--na", ""});
  }
};

}  // namespace

std::vector<std::string> train_command(const std::vector<std::string>& files, const v1::TrainOptions& options,
                                       const v1::CsvOptions& csv) {
  const v1::TrainOptions usual;
  FlagWords flags{{"bayeslogit", "train"}};
  flags.words.insert(flags.words.end(), files.begin(), files.end());
  flags.add("target", options.target);
  flags.add("positive", options.positive);
  flags.add("trials", options.trials);
  flags.add("weights", options.weights);
  flags.add("offset", options.offset);
  if (options.family != usual.family) flags.add("family", name_of(static_cast<Family>(options.family)));
  flags.add_list("order", options.order);
  if (options.link != usual.link) flags.add("link", all_links()[static_cast<std::size_t>(options.link)]->link_name());
  flags.add("strata", options.strata);
  flags.add("formula", options.formula);
  flags.add_list("ignore", options.ignore);
  flags.add_list("categorical", options.categorical);
  flags.add_list("numeric", options.numeric);
  flags.add("subset", options.subset);
  flags.add_list("ref", options.ref);
  if (options.missing != usual.missing)
    flags.add("missing", options.missing == v1::Missing::error ? "error" : "impute");
  if (options.prior_scale != usual.prior_scale)
    flags.add("prior-scale", options.prior_scale ? number_text(*options.prior_scale) : "learn");
  for (const std::string& prior : options.prior) flags.add("prior", prior);
  flags.add_method(options.method);
  if (options.seed != usual.seed) flags.add("seed", std::to_string(options.seed));
  flags.add_reading(csv);
  return flags.words;
}

std::vector<std::string> update_flags(const v1::UpdateOptions& options, const v1::CsvOptions& csv) {
  FlagWords flags;
  if (options.forget > 0) flags.add("forget", number_text(options.forget));
  if (options.allow_repeat) flags.words.emplace_back("--allow-repeat");
  flags.add_method(options.method);
  flags.add_reading(csv);
  return flags.words;
}

}  // namespace bayeslogit::api
