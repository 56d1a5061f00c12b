/* Tells WAV files. The wav module reads them. */
#include "formats/format.h"

enum { FORM_AT = 8 };

/* The container is RIFF, its big-endian twin RIFX, or one of two for large files: RF64 and Sony's Wave64. */
static bool wav_recognises(const cv_input *input)
{
    bool is_riff = cv_input_starts_with(input, "RIF") || cv_input_starts_with(input, "RF64");
    bool is_wave64 = cv_input_starts_with(input, "riff\x2e\x91");
    return (is_riff && cv_input_has_at(input, FORM_AT, "WAVE")) || is_wave64;
}

const cv_format_def cv_format_wav = {
    .name = "WAV",
    .listed_as = "WAV",
    .endings = {".wav"},
    .module = "wav",
    .recognises = wav_recognises,
    .is_slow_to_open = true,
};
