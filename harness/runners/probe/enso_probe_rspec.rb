# Report each example's outcome from RSpec, and change none. probe_reports.py describes the lines.
# It requires no library, since one that is loaded before Bundler may clash with the project's version.
module EnsoProbe
  LONGEST_MESSAGE = 2000

  class Listener
    def initialize(path)
      @file = File.open(path, "a", 0o600)
      @file.sync = true
      @pid = Process.pid
      @suite = "#{@pid}-#{Time.now.to_f}"
      write(runner: "rspec", only_lists: RSpec.configuration.dry_run?)
    end

    def example_finished(notification)
      example = notification.example
      result = example.execution_result
      write(
        file: File.expand_path(example.metadata[:rerun_file_path]),
        name: name_of(example),
        state: result.status == :pending ? "skipped" : result.status.to_s,
        message: message_of(result.exception),
        always_skipped: !!example.metadata[:skip],
        passed_unexpectedly: result.pending_fixed? ? true : false
      )
    end

    def load_failed(file, error)
      write(file: File.expand_path(file), state: "failed", message: message_of(error))
    end

    def write(facts)
      return unless Process.pid == @pid # An example's fork isn't the runner.

      pairs = facts.merge(suite: @suite).map { |key, value| "\"#{key}\": #{json(value)}" }
      @file.write("{#{pairs.join(', ')}}\n")
    end

    private

    # An example with no title is named after its expectation, which holds the expected value.
    def name_of(example)
      groups = example.example_group.parent_groups.reverse.map(&:description)
      has_title = example.metadata[:description_args].any?
      (groups + [has_title ? example.description : "(untitled)"]).join(" > ")
    end

    def message_of(error)
      error ? "#{error.class}: #{error.message}"[0, LONGEST_MESSAGE] : ""
    end

    def json(value)
      return (!!value).to_s unless value.is_a?(String)

      text = value.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format('\\u%04x', character.ord) }}\""
    end
  end

  # The variable is removed for the runners that examples start, whose failures may well be deliberate.
  path = ENV.delete("ENSO_PROBE_REPORT")
  LISTENER = path && Listener.new(path)

  module Reporting
    def example_finished(example)
      LISTENER.example_finished(RSpec::Core::Notifications::ExampleNotification.for(example))
      super
    end

    # RSpec closes its report even after an `exit`, so only a return from here means that it has finished.
    def report(*)
      super.tap { LISTENER.write(finished: true) }
    end

    def notify_non_example_exception(error, description)
      file = description[/\AAn error occurred while loading (.+)\.$/, 1]
      LISTENER.load_failed(file, error) if file
      super
    end
  end

  RSpec::Core::Reporter.prepend(Reporting) if LISTENER
end
