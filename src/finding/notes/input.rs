//! Notes about files, flags and configuration.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputNote {}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputReason {}
