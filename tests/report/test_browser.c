/* The page, as Chromium lays it out. */
#include "support/lab.h"

/* The JSON that browser.html writes: an object for a narrow window, and one for a wide one. */
static const char *measure_in_browser(void)
{
    if (try_shell("command -v chromium").status != 0)
        skip_test("Chromium is not installed");
    shell("cp '" SOURCE_FOLDER "/tests/report/browser.html' .");

    /* Its sandbox refuses to run as root. It can look up no host. */
    outcome done = try_shell("HOME=$PWD chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
                             "'--host-resolver-rules=MAP * ~NOTFOUND' --allow-file-access-from-files "
                             "--dump-dom \"file://$PWD/browser.html\"");
    assert_status(done, 0);

    const char *opening = "<pre id=\"result\">";
    assert_contains(done.out, opening);
    const char *result = strstr(done.out, opening) + strlen(opening);
    return text_of("%.*s", (int)strcspn(result, "<"), result);
}

TEST(a_sweeps_page_fits_a_phone_and_a_desk_and_loads_nothing)
{
    write_drawn("x.npy", "<c8", "(8, 1, 8, 8)");
    write_file("spec.yaml", "data: {train: {x: x.npy, y: input}, val: {from: train, fraction: 0.5}}\n"
                            "model: {layers: [{type: conv2d, out_channels: 1, kernel_size: 1}]}\n"
                            "loss: mse\n"
                            "metrics: [psnr, nmse]\n"
                            "optimizer: sgd\n"
                            "trainer: {max_epochs: 3}\n");
    const char *names = "'name=<b>a_name_that_is_much_too_long_for_the_width_of_a_small_phone</b>,<script>'";
    expect(1, "sweep spec.yaml %s optimizer.lr=1e-3,1e-2,0.1,1e30 seed=0,1 --out s --jobs 2", names);
    run("report s --output report.html");

    const char *result = measure_in_browser();

    for (int window = 0; window < 2; window++) {
        assert_near(number_field(result, text_of("%d.overflow", window)), 0, 0);
        assert_near(number_field(result, text_of("%d.requests", window)), 0, 0);
        assert_near(number_field(result, text_of("%d.cut_labels", window)), 0, 0);
        assert_near(number_field(result, text_of("%d.broken_images", window)), 0, 0);
        assert_near(number_field(result, text_of("%d.injected", window)), 0, 0);

        ck_assert_double_lt(number_field(result, text_of("%d.table_top", window)), 350);
        ck_assert_double_gt(number_field(result, text_of("%d.narrowest_chart", window)), 280);
        ck_assert_double_ge(number_field(result, text_of("%d.charts", window)), 10);
        ck_assert_double_ge(number_field(result, text_of("%d.images", window)), 4);
        ck_assert_str_eq(field(result, text_of("%d.selection", window)), "all");
    }
}
