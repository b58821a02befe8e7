// Every form in which a survey's results are given; docs/surveys.md shows each. Like report.h's,
// these only write to a stream.
#ifndef STARSIFT_REPORT_SURVEY_H
#define STARSIFT_REPORT_SURVEY_H

#include "report/report.h"
#include "survey/survey_sample.h"

// As it was understood, with these values. It need not have stars.
void report_survey(FILE *stream, const struct survey *survey, const struct milky_way *galaxy);
void report_survey_json(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                        const struct warning_log *warnings);

// The survey's script, with these values. It names maps by their full paths, and stars too if it is
// given their files.
void report_survey_lua(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                       const struct survey_input *stars);

// One that finds its maps and stars in a pack of that name; and the pack.
void report_packed_survey_lua(FILE *stream, const struct survey *survey,
                              const struct milky_way *galaxy, const char *pack);
void report_survey_pack(FILE *stream, const struct survey_input *input);

void report_survey_run(FILE *stream, const struct survey *survey, const struct milky_way *galaxy,
                       const struct survey_evaluation *evaluation);
void report_survey_run_json(FILE *stream, const struct survey *survey,
                            const struct milky_way *galaxy,
                            const struct survey_evaluation *evaluation,
                            const struct warning_log *warnings);

// Those that a fit deserves. They come before the reports.
void report_survey_fit_warnings(const struct warnings *warnings, const struct survey_fit *fit);
void report_survey_fit(FILE *stream, const struct survey_fit *fit);
void report_survey_fit_json(FILE *stream, const struct survey_fit *fit,
                            const struct warning_log *warnings);

void report_survey_sample(FILE *stream, const struct survey_sample *sample);
void report_survey_sample_json(FILE *stream, const struct survey_sample *sample,
                               const struct warning_log *warnings);
void report_survey_draws(FILE *stream, const struct survey_sample *sample); // as CSV, if converged

struct tracks {
    const struct survey *survey;
    const struct milky_way *galaxy;
    const double *covariance; // of the coordinates; may be NULL
};

// As ECSV with these warnings; or, if they are NULL, as CSV.
void report_tracks(FILE *stream, const struct tracks *tracks, const struct warning_log *warnings);

// The two files that galstreams has for a track. The stream counts from 1.
void report_galstreams_track(FILE *stream, const struct milky_way *galaxy, int which);
void report_galstreams_summary(FILE *stream, const struct milky_way *galaxy, int which);

// A component's name, or else "background", "stream2" or "cloud1".
struct component_label {
    char text[48];
};

struct component_label component_label(const struct milky_way *galaxy, int component, bool by_name);

// A file's rows, with what survey_memberships gives. Only the first file's has the headings.
void csv_survey_memberships(FILE *stream, const struct survey_input *input, int file,
                            const struct milky_way *galaxy, const double *memberships);

// Adds the stars' counts and the names of a set to an open object.
void describe_survey_json(struct json *json, const struct survey *survey,
                          const struct milky_way *galaxy);
void describe_survey_stars(FILE *stream, const struct survey *survey);

#endif
