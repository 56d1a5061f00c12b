/* The man page and the completion for bash that are installed. Both go to standard output. */
#ifndef CV_HELP_MANUAL_H
#define CV_HELP_MANUAL_H

void cv_print_man_page(void);
void cv_print_completion(void);

#endif
