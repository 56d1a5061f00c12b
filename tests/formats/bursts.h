/* One set of labelled complex signals, which must train alike from any format. */
#ifndef CV_TESTS_FORMATS_BURSTS_H
#define CV_TESTS_FORMATS_BURSTS_H

enum {
    BURSTS = 700,
    BURST_LENGTH = 256,
    BURST_NUMBERS = BURSTS * BURST_LENGTH,
    BURST_FLOATS = 2 * BURST_NUMBERS,
    BURST_CLASSES = 3, /* the bursts have each in turn */
};

/* Writes x.npy, y.npy and a spec.yaml that trains on them. Returns x, as pairs of floats. */
const float *write_bursts(void);
/* With `split` in place of data.train, the spec must reach the same bits. */
void assert_trains_as_npy(const char *split, const char *sharding);

#endif
