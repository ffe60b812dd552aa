//! Which platform of an input answers for an event or an id, and what to say if none does.

use crate::source::{InputError, Result};
use crate::words;

/// Why a platform has no answer for an event or an id.
#[derive(Debug)]
pub enum LookupError {
    /// The platform has no such event, so its error would only distract from another's.
    Unsupported(InputError),
    /// It names nothing here. Another platform of the input may know it.
    Unknown(InputError),
    /// It is meant for this platform, and wrong.
    Invalid(InputError),
}

impl From<InputError> for LookupError {
    fn from(error: InputError) -> Self {
        LookupError::Invalid(error)
    }
}

impl LookupError {
    /// "there is no node `nod1`", with a suggestion from `known`.
    pub fn unknown<T: AsRef<str>>(
        noun: &str,
        typed: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Self {
        let message = format!("there is no {noun} `{}`", words::excerpt(typed));
        LookupError::Unknown(InputError::new(message).help(words::suggest(typed, known)))
    }

    /// The outer error is for what is meant for this platform and wrong, the inner one for all else.
    pub fn split_invalid<T>(result: Result<T, Self>) -> Result<Result<T, Self>, Self> {
        match result {
            Err(error @ LookupError::Invalid(_)) => Err(error),
            other => Ok(other),
        }
    }

    /// The answers of the platforms that have one; if none has, the most telling error.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>> {
        let (mut answers, mut unknown, mut unsupported) = (Vec::new(), None, None);
        for result in results {
            match result {
                Ok(answer) => answers.push(answer),
                Err(LookupError::Invalid(error)) => return Err(error),
                Err(LookupError::Unknown(error)) => unknown = unknown.or(Some(error)),
                Err(LookupError::Unsupported(error)) => unsupported = unsupported.or(Some(error)),
            }
        }
        match unknown.or(unsupported) {
            Some(error) if answers.is_empty() => Err(error),
            _ => Ok(answers),
        }
    }
}

pub fn ambiguous(id: &str) -> InputError {
    InputError::new(format!("`{id}` names something on more than one platform"))
        .help("write it in full, with its kind")
}
