"""Mirror GPU kernel submissions, audit their licences and re-run them in a sandbox."""
