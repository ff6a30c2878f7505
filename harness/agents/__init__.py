"""Call an agent: a fresh process with a prompt, a time limit and live output."""
