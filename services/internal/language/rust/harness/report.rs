// Reports each test on descriptor 3. Assay puts secrets in place of the two words in capitals.
use ::std::any::Any;
use ::std::io::Write;
use ::std::os::unix::io::FromRawFd;
use ::std::panic::{catch_unwind, AssertUnwindSafe};
use ::std::process::{exit, ExitCode, Termination};

fn say(event: &str, test: &str, message: &str) {
    let mut channel = ::std::mem::ManuallyDrop::new(unsafe { ::std::fs::File::from_raw_fd(3) });
    let line = ::std::format!("\nSECRET\t{}\t{}\t{:?}\n", event, test, message);
    let _ = channel.write_all(line.as_bytes());
}

fn message(panic: &Box<dyn Any + Send>) -> &str {
    match panic.downcast_ref::<String>() {
        Some(text) => text,
        None => panic.downcast_ref::<&str>().unwrap_or(&"it panicked"),
    }
}

fn failed(test: &str, panic: &Box<dyn Any + Send>) {
    say(if message(panic).starts_with("assertion") { "fail" } else { "error" }, test, message(panic));
}

/// Runs an assertion that is a test by itself.
pub fn check(test: &str, assertion: impl FnOnce()) {
    say("begin", test, "");
    if let Err(panic) = catch_unwind(AssertUnwindSafe(assertion)) {
        failed(test, &panic);
    }
    say("done", test, "");
}

/// Runs a test function's body, and ends the process, which runs no other.
pub fn test<R: Termination>(test: &str, is_ignored: bool, should_panic: Option<&str>, body: impl FnOnce() -> R) -> R {
    say("begin", test, "");
    if is_ignored {
        say("skip", test, "");
    } else {
        match (catch_unwind(AssertUnwindSafe(body)), should_panic) {
            (Ok(_), Some(_)) => say("fail", test, "it did not panic"),
            (Ok(result), None) => {
                if !is_success(result.report()) {
                    say("fail", test, "it returned an error");
                }
            }
            (Err(panic), Some(expected)) if message(&panic).contains(expected) => {}
            (Err(panic), _) => failed(test, &panic),
        }
    }
    say("done", test, "");
    say("end", test, "");
    exit(0)
}

fn is_success(code: ExitCode) -> bool {
    ::std::format!("{:?}", code) == ::std::format!("{:?}", ExitCode::SUCCESS)
}
