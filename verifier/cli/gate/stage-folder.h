/* The hidden folder that a link is staged in. Its maker holds a lock on it, so one that is not
   locked was left by a gate that was killed. */
#ifndef CERTIFY_CLI_GATE_STAGE_FOLDER_H
#define CERTIFY_CLI_GATE_STAGE_FOLDER_H

/* Makes one in `parent`, which is empty or ends in a slash, and removes the stale ones there.
   Yields its path and the descriptor that holds the lock; or NULL, with errno set. */
char *stage_folder_make(const char *parent, int *lock);

/* Makes `path` lead to a new file that has no name, and so ends with the process. A linker writes
   through it. Yields the file's descriptor, or -1 where the file system has no such files. */
int stage_folder_add_nameless(const char *folder, const char *path);

#endif
