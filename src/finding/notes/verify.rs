//! Notes about scenarios and proofs.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VerifyNote {}
