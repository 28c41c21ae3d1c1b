#include <bayeslogit/bayeslogit.hpp>
#include <iostream>

int main() {
  const bayeslogit::Table births = bayeslogit::Table::read_csv("data/birthwt.csv");
  const bayeslogit::Model model = bayeslogit::train(births, {.formula = "low ~ lwt + factor(race) + smoke"});
  model.save("births.json");  // for the program, for Python, or for Model::load

  const bayeslogit::Prediction at = model.predict({{"lwt", 120}, {"race", 2}, {"smoke", 1}});
  std::cout << "p = " << at.p << ", from " << at.lower << " to " << at.upper << '\n';
}
