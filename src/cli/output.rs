//! What a command hands back, and writing it out.

use std::io::{self, Write};

use super::progress;
use crate::source::InputError;
use crate::verify::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Sound = 0,
    Faulty = 1,
    CouldNotWork = 2,
    Undecided = 3,
}

impl Status {
    pub fn sound_if(sound: bool) -> Self {
        if sound { Status::Sound } else { Status::Faulty }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Holds => Status::Sound,
            Verdict::Fails => Status::Faulty,
            Verdict::Unknown => Status::Undecided,
        }
    }
}

/// What goes to standard output, and the exit status.
pub struct Output {
    pub text: String,
    pub status: Status,
}

impl Output {
    pub fn sound(text: String) -> Self {
        Self { text, status: Status::Sound }
    }
}

/// Why a command stopped: one error, or one for each piece of input that could not be read.
pub struct Failure(pub Vec<InputError>);

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Failure(vec![error])
    }
}

pub type CommandResult = Result<Output, Failure>;

/// A reader that has left, as `head` does, is no error.
pub fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    let _erased = progress::erase();
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
