/* One set of labelled complex signals, which must train alike from any format. */
#include "formats/bursts.h"
#include "support/lab.h"
#include "support/specs.h"

const float *write_bursts(void)
{
    float *x = scratch(BURST_FLOATS * sizeof(float));
    for (int k = 0; k < BURST_FLOATS; k++)
        x[k] = (float)draw_between(-99, 99);

    uint8_t labels[BURSTS];
    for (int burst = 0; burst < BURSTS; burst++)
        labels[burst] = burst % BURST_CLASSES;

    write_array("x.npy", "<c8", text_of("(%d, %d)", BURSTS, BURST_LENGTH), x);
    write_array("y.npy", "|u1", text_of("(%d,)", BURSTS), labels);
    write_spec("train: {x: x.npy, y: y.npy}", "{type: linear, out_features: 3}, abs", "loss: cross_entropy");
    return x;
}

void assert_trains_as_npy(const char *split, const char *sharding)
{
    const char *from_npy = text_of("npy-%s", sharding);
    const char *from_split = text_of("split-%s", sharding);

    run("fit spec.yaml --out %s data.sharding=%s", from_npy, sharding);
    run("fit spec.yaml --out %s data.sharding=%s --ranks 2 'data.train=%s'", from_split, sharding, split);

    ck_assert_str_eq(summary_field(from_split, "digest"), summary_field(from_npy, "digest"));
}
