"""Call an agent: a fresh process with a prompt, a time limit and live output.

`agent.Agent.ask` is the way in. It builds a command line, from one of the `presets` or from shell text, and
`launch` runs that under the `supervisor`. There, one of the `transcripts` turns the output into a reply.
"""
