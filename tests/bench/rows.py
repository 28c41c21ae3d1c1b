"""The benchmark's rows: for each name, the function that measures it and its line of --help."""

from collections.abc import Callable
from functools import partial

import answers
import costs
import formats
import genes
import groups
import headline
import in_r
import outcomes
import sampling
import search
import smooths
import studies
from ours import Ours
from out_of_core import out_of_core, tenfold
from tables import Tables
from workloads import CLICKS, TALL, TALL_VARIANTS, WIDE

Measure = Callable[[Ours, Tables], None]
Rows = dict[str, tuple[Measure, str]]

BY_DEFAULT: Rows = {
    "tall": (partial(headline.train, TALL), "train on 1,000,000 rows of 50 numbers, against scikit-learn"),
    "wide": (partial(headline.train, WIDE), "train on 50,000 rows of 1,000 numbers, against scikit-learn"),
    "clicks": (partial(headline.train, CLICKS), "train on 2,000,000 rows with 1,885 levels, against glum"),
    "predict": (headline.predict, "predict on tall, against numpy"),
    "classes": (outcomes.classes, "--family multinomial, against scikit-learn"),
    "stata": (formats.stata, "reading tall from a Stata file, against the bare parse of the ReadStat library"),
    "threads": (costs.threads, "one thread against two"),
    "startup": (costs.start_up, "predict on one row, against an empty program and against md5sum of a large model"),
    "terms": (costs.terms, "train, evidence and report on 5,000 rows of 200 columns"),
    "scoring": (costs.scoring, "one row through the C++ interface, against a dot product"),
    "diagnose": (costs.diagnose, "diagnose against train, on tall and clicks"),
    "brands": (answers.brands, "predict against train, on 1,000 rows of 50 classes"),
    "links": (answers.links, "effects and report under probit and cloglog, against logit"),
    "survey": (studies.survey, "tall with weights, strata and 2,000 clusters, against tall as it is"),
    "imputations": (studies.imputations, "the memory of many imputations, against that of few"),
    "ids": (groups.ids, "group terms with 200,000 levels, against the same model without them"),
}

# The slowest peers come last.
AGAINST_R: Rows = {
    "genes": (genes.measure, "train on 38 rows of 3,051 columns, against cv.glmnet with a ridge penalty"),
    "search": (search.measure, "evidence --search, against a loop over glm.fit"),
    "svyglm": (studies.svyglm, "a survey design, against the package survey"),
    "smcfcs": (studies.smcfcs, "--missing multiple, against the package smcfcs"),
    "r-glm": (in_r.glm, "the R package on a million rows, against glm"),
    "r-rstanarm": (in_r.rstanarm, "the R package with loo on pima, against rstanarm"),
    "verbagg": (groups.verbagg, "people crossed with items, against glmmTMB"),
    "slopes": (groups.slopes, "three random slopes, against glmmTMB"),
    "ten-terms": (groups.ten_terms, "ten crossed group terms, against glmmTMB"),
    "poll": (groups.poll, "a post-stratification model of 60,000 respondents, against glmmTMB"),
    "toenail-slopes": (groups.toenail_slopes, "a random slope for 294 patients, against glmmTMB"),
    "stan": (sampling.stan, "--method sample and auto, against stan_glm, bridge_sampler and loo"),
    "smooths": (smooths.measure, "three terms s(x) on a million rows, against mgcv's bam"),
    "graded": (outcomes.graded, "--family ordinal, against clm"),
    "nested": (groups.nested, "40,000 pupils in 1,000 schools, against glmmTMB"),
    "crossed": (groups.crossed, "4,000 raters crossed with 1,000 items, against glmmTMB"),
    "ratings": (groups.ratings, "ordinal grades from 3,000 people, against clmm, which takes five minutes"),
}

BY_NAME: Rows = {
    **{work.name: (partial(headline.train, work), f"tall {about}") for work, about in TALL_VARIANTS},
    "derived": (costs.derived, "tall with three derived variables, against tall as it is"),
    "ep": (costs.expectation_propagation, "--method ep against laplace, on tall"),
    "toenail": (groups.toenail, "group terms under --method sample, against rstanarm's stan_glmer"),
    "tenfold": (tenfold, "tall and clicks with ten times the rows, which needs 13 GB of memory"),
    "out-of-core": (out_of_core, "ten times tall under --memory 256M and in memory, which needs 13 GB"),
}

ROWS = BY_DEFAULT | AGAINST_R | BY_NAME
NEED_R = {*AGAINST_R, "toenail"}
