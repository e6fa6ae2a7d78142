/* Control over device profiles, for programs that are linked through `lanecount cc`.
 * Any thread may call these. They act on the whole process, and wait for running kernels. */
#ifndef LANECOUNT_H
#define LANECOUNT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Writes all counts so far. Returns 0, or -1 if some could not be written. */
int lanecount_dump(void);

/* Discards the counts so far. Returns 0, or -1 if some could not be cleared. */
int lanecount_reset(void);

/* Writes the counts so far, and sends those that follow to a subfolder of this name beside the
 * profiles. NULL ends the label. Returns 0, or -1 if some counts could not be written. */
int lanecount_label(const char *label);

#ifdef __cplusplus
}
#endif

#endif
