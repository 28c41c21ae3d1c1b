// Files as spreadsheets, survey tools and R write them, in both train and predict.
#include <fmt/format.h>

#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// 24 visits in 2023, of which only the last few have a day past the 12th.
std::string visits(const std::function<std::string(int month, int day)>& spell) {
  std::string text = "age,visit,y\n";
  for (int n = 0; n < 24; ++n)
    text += fmt::format("{},{},{:d}\n", 30 + n * 7 % 31, spell(1 + n % 2, 1 + n * 2 / 3), n % 3 == 0);
  return text;
}

std::string iso_date(int month, int day) { return fmt::format("2023-{:02}-{:02}", month, day); }

class DatedFolder : public Shell {
 public:
  DatedFolder() {
    write("iso.csv", visits(iso_date));
    run("bayeslogit train iso.csv --numeric visit -q");
  }
};

TEST_CASE("predict takes the order of day and month from a later row") {
  const DatedFolder shell;
  const std::string wanted = shell.run("bayeslogit predict iso.csv").out;
  shell.write("day.csv", visits([](int month, int day) { return fmt::format("{:02}/{:02}/2023", day, month); }));
  shell.write("month.csv", visits([](int month, int day) { return fmt::format("{}/{}/2023", month, day); }));
  for (const std::string file : {"day.csv", "month.csv"}) {
    CHECK(shell.run("bayeslogit predict " + file).out == wanted);
    CHECK(shell.run("(head -3 " + file + "; sleep 0.2; sed 1,3d " + file + ") | bayeslogit predict").out == wanted);
  }
  shell.run(
      "long() { head -1 $1; for n in 2 3; do yes $(sed -n ${n}p $1) | head -30000 || true; done; tail -1 $1; }; "
      "long day.csv >long.csv; long iso.csv | bayeslogit predict >wanted; bayeslogit predict long.csv | cmp - wanted");
  shell.refuses(1, "head -9 day.csv | bayeslogit predict", {"line 3", "nothing settles"});
  shell.refuses(1, "(cat day.csv; tail -1 month.csv) | bayeslogit predict", {"line 26", "another order"});
}

TEST_CASE("a bare number is refused where training had dates") {
  const DatedFolder shell;
  for (const std::string cell : {"44963", "44963.5", "20230206", "1675641600", "23047", "19394"}) {
    shell.write("new.csv", "age,visit,y\n50,2023-02-06,0\n50," + cell + ",1\n");
    for (const std::string command : {"predict", "evaluate", "update"})
      shell.refuses(1, "bayeslogit " + command + " new.csv", {"line 3", "'visit'", "serial date"});
    CHECK(shell.run("bayeslogit predict new.csv --bad-rows note").column("note") == Strings{"", "unreadable:visit"});
  }
  shell.refuses(1, "(cat iso.csv; echo 50,44963,1) | bayeslogit train - --numeric visit", {"1 bare number"});
}

TEST_CASE("numbers beside a detection limit are not taken for serial dates") {
  const DatedFolder shell;
  shell.write("load.csv", "load,y\n<40,0\n300,1\n9000,0\n45000,1\n1200,0\n31000,1\n");
  const std::string notes = shell.run("bayeslogit train load.csv --numeric load --method laplace -o l.json").err;
  check_phrases(notes, {"half of the limit"});
  CHECK(notes.find("serial") == std::string::npos);
}

TEST_CASE("a date is refused where training had serial numbers") {
  const DatedFolder shell;
  shell.refuses(2, "bayeslogit risks --at visit=44963", {"'visit'", "serial date"});
  shell.write("serial.csv", visits([](int month, int day) { return std::to_string(44'895 + 31 * month + day); }));
  check_phrases(shell.run("bayeslogit train serial.csv --numeric visit --method laplace -o s.json").err,
                {"'visit' holds bare numbers", "44973 would be 2023-02-16"});
  for (const std::string command : {"predict", "evaluate", "update"})
    shell.refuses(1, "bayeslogit " + command + " -m s.json iso.csv",
                  {"line 2", "'visit'", "training had bare numbers"});
  CHECK(shell.run("bayeslogit predict -m s.json iso.csv --bad-rows note").column("note").at(0) == "unreadable:visit");
  shell.refuses(2, "bayeslogit risks -m s.json --at visit=2023-02-06", {"'visit'", "serial date"});
  shell.run("bayeslogit risks -m s.json --at visit=44963");
}

TEST_CASE("a row of group names above the header is named as the cause") {
  const DatedFolder shell;
  for (const std::string groups : {"Patient,,Result", "Patient,Patient,Result"}) {
    shell.write("two.csv", groups + "\n" + shell.read("iso.csv"));
    shell.refuses(2, "bayeslogit train two.csv -t y", {"names on line 2", "--skip 1"});
    shell.refuses(1, "bayeslogit predict two.csv", {"names on line 2", "--skip 1"});
    CHECK(shell.run("bayeslogit predict two.csv --skip 1").out == shell.run("bayeslogit predict iso.csv").out);
  }
}

TEST_CASE("a subset by date keeps the whole of its last day") {
  const Shell shell;
  shell.write("d.csv", visits([](int month, int day) { return iso_date(month, day) + "T01:30:00+03:00"; }));
  for (const std::string flags : {"-f 'y ~ age'", "--numeric visit"}) {
    CHECK(shell.run("bayeslogit train d.csv --json --subset 'visit <= \"2023-01-15\"' " + flags).number("/rows/used") ==
          12);
  }
}

TEST_CASE("a row of totals gets no prediction") {
  const Shell shell;
  const std::string rows = "area,size,tested,positive\nnorth,2,50,9\nsouth,5,40,12\neast,3,60,21\n";
  shell.write("d.csv", rows);
  shell.run("bayeslogit train d.csv -f 'positive ~ log(size)' --trials tested -q");
  const std::string wanted = shell.run("bayeslogit predict d.csv").out + ",,,totals:(row)\n";
  for (const std::string last :
       {"Total,10,150,42\n", "All areas,3.3,150,42\n,,,\n", ",Total,150,42", "Total,0,150,42\n"}) {
    shell.write("totals.csv", rows + last);
    for (const std::string command : {"bayeslogit predict totals.csv", "bayeslogit predict <totals.csv",
                                      "cat totals.csv | bayeslogit predict", "gzip <totals.csv | bayeslogit predict"}) {
      INFO(command, " with ", last);
      const Outcome outcome = shell.run(command);
      CHECK(outcome.out == wanted);
      check_phrases(outcome.err, {"totals"});
    }
  }
  shell.write("other.csv", rows + "All Saints,4,30,7\n");
  const Outcome ordinary = shell.run("bayeslogit predict other.csv");
  CHECK(ordinary.numbers("p").back() > 0);
  CHECK(ordinary.err.empty());
  shell.write("edited.csv", rows + "Total,10,151,42\n");
  check_phrases(shell.run("bayeslogit predict edited.csv").err, {"line 5", "looks like totals"});
}

TEST_CASE("R's row names and a column that is given twice change nothing") {
  const Shell shell;
  const Outcome wanted = shell.run("bayeslogit train $DATA/pima.csv --json");
  const std::string predictions = shell.run("bayeslogit predict $DATA/pima.csv").out;
  for (const std::string rewrite :
       {R"(awk 'NR > 1 {$0 = NR - 1 "," $0} 1')", R"(awk 'NR > 1 {$0 = "\"r" NR "\"," $0} 1' | tr , '\t')",
        R"(awk 'NR == 1 {gsub(/[a-z]+/, "\"&\"")} NR > 1 {$0 = "\"" NR - 1 "\"," $0} 1' | tr , ' ')",
        R"(awk -F, '{print $0 "," $2}')", R"(awk -F, '{print $8 "," $0}')"}) {
    INFO(rewrite);
    shell.run("(" + rewrite + ") <$DATA/pima.csv >d.csv");
    check_same_fit(shell.run("bayeslogit train d.csv -t type -o other.json --json"), wanted);
    CHECK(shell.run("bayeslogit predict d.csv").out == predictions);
  }
  shell.run(R"(awk -F, '{print $0 "," (NR == 400 ? 1 : $2)}' $DATA/pima.csv >d.csv)");
  for (const std::string command :
       {"train d.csv -t type", "predict d.csv", "train d.csv -f 'type ~ bp' --subset 'glu > 0'"})
    shell.refuses(1, "bayeslogit " + command, {"both named 'glu'", "line 400"});
  shell.refuses(1, R"(printf 'x,y\n3,5,1\n1,5,0\n2,5,1\n' | bayeslogit train -)", {"line 2 has 3 cells"});
}

TEST_CASE("double quotes hold a comma in any list") {
  const Shell shell;
  std::string text = "\"dose, mg\",place,answer\n";
  for (int n = 0; n < 30; ++n)
    text += fmt::format("{},\"{}, UK\",\"{}\"\n", n % 7, n % 2 == 0 ? "Bath" : "York",
                        std::array{"No, never", "So, so", "Yes, often"}[n % 3]);
  shell.write("d.csv", text);
  const Outcome graded = shell.run(R"(bayeslogit train d.csv -t answer --family ordinal --json --ignore '"dose, mg"' )"
                                   R"(--order '"Yes, often", "So, so","No, never"' --ref 'place="York, UK"')");
  CHECK(graded.text("/classes/0/name") == "Yes, often");
  check_phrases(graded.out, {"place[Bath, UK]"});
  CHECK(shell.run(R"(bayeslogit train d.csv -t answer --positive '"So, so","Yes, often"' --json)").number("/events") ==
        20);
  check_phrases(shell.run(R"(bayeslogit risks --at 'place="York, UK","Bath, UK"')").out, {"York, UK", "Bath, UK"});
}

TEST_CASE("a flag must be UTF-8, and the name of a file need not be") {
  const Shell shell;
  for (const std::string flag : {"--positive", "--ref", "--na", "-f", "--order", "--prior"})
    shell.refuses(2, "bayeslogit train $DATA/pima.csv " + flag + " $'caf\\xe9'", {"caf\\xe9", "not UTF-8"});
  shell.run(
      R"(cp $DATA/pima.csv $'\xe9.csv'; bayeslogit train $'\xe9.csv' --json -o $'\xe9.json'; cp $'\xe9.json' m.json)"
      R"( && bayeslogit evidence $'\xe9.json' m.json --json --data $'\xe9.csv')"
      R"( && bayeslogit report $'\xe9.json' --data $'\xe9.csv' -o $'\xe9.html' && iconv -f utf-8 $'\xe9.html')");
}

TEST_CASE("the training data is known again if only last digits differ") {
  const Shell shell;
  const auto scaled = [](const std::string& factor, const std::string& edit) {
    return "awk -F, -v OFS=, 'NR > 1 {$6 = sprintf(\"%.17g\", $6 / 7 * " + factor + ")} " + edit + " 1' $DATA/pima.csv";
  };
  shell.run(scaled("1", "") + " | bayeslogit train - --method laplace -q");
  shell.run(scaled("(1 + 4e-16)", "") + " >near.csv; bayeslogit effects --data near.csv");
  for (const std::string edit : {"NR == 9 {$5 += 0.0001}", "NR == 2 {$7 += 1} NR == 4 {$7 -= 1}"})
    shell.refuses(1, scaled("1", edit) + " >other.csv; bayeslogit effects --data other.csv", {"not the data"});
}

}  // namespace
}  // namespace bayeslogit::testing
