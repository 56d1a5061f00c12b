/* The names in a folder. */
#include "base/os/file.h"
#include "base/os/listing.h"
#include "support/lab.h"

TEST(a_listing_gives_hidden_names_and_sees_later_files_when_started_again)
{
    cv_listing listing;
    ck_assert(!cv_listing_open(&listing, "folder"));

    cv_error err = {0};
    assert_ok(cv_folder_make("folder", &err), err);
    ck_assert(cv_listing_open(&listing, "folder"));
    ck_assert_ptr_null(cv_listing_first(&listing));

    write_file("folder/.hidden", "text");
    ck_assert_pstr_eq(cv_listing_first(&listing), ".hidden");
    ck_assert_ptr_null(cv_listing_next(&listing));
    cv_listing_close(&listing);
}
