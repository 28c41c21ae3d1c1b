// usage: analyses plain|multilevel|ordinal TABLE.csv THEIRS.json OURS.json
// Trains and saves a model. Prints each row's prediction under it, beside that under a model that the program trained.
#include <bayeslogit/bayeslogit.hpp>
#include <cstdio>

int main(int count, char** arguments) try {
  if (count != 5) return 2;
  const std::map<std::string, bayeslogit::TrainOptions> analyses{
      {"plain", {.formula = "low ~ spline(age) + factor(race)*smoke"}},
      {"multilevel", {.formula = "outcome ~ treatment*time + (1|patientID)", .positive = "moderate or severe"}},
      {"ordinal",
       {.formula = "Sat ~ Infl + Type",
        .weights = "Freq",
        .family = bayeslogit::Family::ordinal,
        .order = {"Low", "Medium", "High"}}}};
  const bayeslogit::Table rows = bayeslogit::Table::read_csv(arguments[2]);
  const bayeslogit::Model trained = bayeslogit::train(rows, analyses.at(arguments[1]));
  trained.save(arguments[4]);
  const std::vector<bayeslogit::Prediction> ours = trained.predict(rows);
  const std::vector<bayeslogit::Prediction> theirs = bayeslogit::Model::load(arguments[3]).predict(rows);
  const auto first_p = [](const bayeslogit::Prediction& row) { return row.classes.empty() ? row.p : row.classes[0].p; };
  for (std::size_t n = 0; n < ours.size(); ++n) std::printf("%.9f,%.9f\n", first_p(ours[n]), first_p(theirs[n]));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
