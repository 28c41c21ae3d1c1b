# Writes the files of this folder from 60 rows of data/birthwt.csv, whose credit is in data/README.md.
# Run it in this folder. It needs the R packages haven and openxlsx (Debian: r-cran-haven and r-cran-openxlsx).
library(haven)
source <- read.csv("../../../../../data/birthwt.csv")
source <- source[seq(70, 188, 2), ]
unknown <- seq(3, 60, 12)
races <- c(white = 1, black = 2, other = 3)
codes <- with(source, data.frame(low, age, lwt = lwt / 10, race, ftv, seen = as.Date("1986-01-01") + bwt %% 365,
                                 ward = c("east", "süd")[smoke + 1]))
codes$age[unknown] <- 99
write.csv(codes, "codes.csv", row.names = FALSE, quote = FALSE)

words <- transform(codes, low = c("normal", "low")[low + 1], race = names(races)[race], age = replace(age, unknown, NA))
write.csv(words, "words.csv", row.names = FALSE, quote = FALSE)
openxlsx::write.xlsx(words, "births.xlsx", startRow = 3, startCol = 2, keepNA = TRUE)

plain <- transform(codes, age = replace(age, unknown, NA))
write_xpt(plain, "births.xpt", version = 5)
write_sas(plain, "births.sas7bdat")
system("gzip -9nf births.sas7bdat")

labelled_codes <- codes
labelled_codes$low <- labelled(codes$low, c(normal = 0, low = 1), "Low birth weight")
labelled_codes$race <- labelled(codes$race, races, "Mother's race")
labelled_codes$ftv <- labelled(codes$ftv, c(none = 0))
spss <- labelled_codes
spss$age <- labelled_spss(codes$age, c(refused = 99), na_range = c(97, Inf))
write_sav(spss, "births.sav")
write_sav(spss, "births.zsav", compress = "zsav")
stata <- labelled_codes
stata$age <- labelled(replace(codes$age, unknown, tagged_na("r")), c(refused = tagged_na("r")))
write_dta(stata, "births.dta")
