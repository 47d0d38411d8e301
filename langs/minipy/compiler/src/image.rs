//! Code as bytes, which only the same version of this crate can read.
//!
//! An *image* has the code's own fields, the size of each child's image, its *notes*, and then those images. Most
//! functions of a module are never called, so a child is decoded only when it is asked for. The notes are the docstring
//! and the positions, which are not needed to run it.
//!
//! An image that is kept outside the binary is *sealed*: it follows a hash of itself, of the compiler, and of whatever
//! else it must go with, such as its source text.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use xxhash_rust::xxh3::Xxh3Default;

use crate::{Code, Position};

/// It differs between any two versions of this crate.
pub const VERSION_HASH: u64 = match u64::from_str_radix(env!("COMPILER_HASH"), 16) {
    Ok(hash) => hash,
    Err(_) => panic!("the build script gives a hexadecimal number"),
};

type Bytes = Rc<Cow<'static, [u8]>>;
type Seal = [u8; 16];
/// Instructions with one position: their count, the step from the previous line, the further lines, the columns, and
/// whether they are implied.
type Stretch = (usize, i32, i32, u32, u32, bool);

/// Code, which may not have been decoded yet.
#[derive(Clone)]
pub struct Child(Form);

#[derive(Clone)]
enum Form {
    Decoded(Rc<Code>),
    Image(Bytes, Range<usize>),
}

impl Child {
    /// If it comes from an image, each call decodes it.
    pub fn code(&self) -> Rc<Code> {
        self.decode(true)
    }

    /// The same, but the docstring and the positions may be left out.
    pub fn code_to_run(&self) -> Rc<Code> {
        self.decode(false)
    }

    fn decode(&self, with_notes: bool) -> Rc<Code> {
        match &self.0 {
            Form::Decoded(code) => code.clone(),
            Form::Image(bytes, range) => {
                decode(bytes, range.clone(), with_notes).expect("the image is this compiler's own").into()
            }
        }
    }
}

impl From<Rc<Code>> for Child {
    fn from(code: Rc<Code>) -> Child {
        Child(Form::Decoded(code))
    }
}

impl PartialEq for Child {
    fn eq(&self, other: &Child) -> bool {
        self.code() == other.code()
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.code().fmt(f)
    }
}

fn decode(bytes: &Bytes, range: Range<usize>, with_notes: bool) -> postcard::Result<Code> {
    let ((mut code, sizes, notes), rest) =
        postcard::take_from_bytes::<(Code, Vec<usize>, &[u8])>(&bytes[range.clone()])?;
    let mut end = range.end - rest.len();
    let child = |size| {
        end += size;
        Child(Form::Image(bytes.clone(), end - size..end))
    };
    code.children = sizes.into_iter().map(child).collect();
    if with_notes {
        let (docstring, stretches): (_, Vec<Stretch>) = postcard::from_bytes(notes)?;
        code.docstring = docstring;
        code.positions.reserve_exact(code.instructions.len());
        let mut line = code.first_line;
        for (count, step, further, column, end_column, is_implied) in stretches {
            line = line.wrapping_add_signed(step);
            let position = Position {
                line,
                end_line: line.wrapping_add_signed(further),
                column,
                end_column,
                is_implied,
            };
            code.positions.extend(std::iter::repeat_n(position, count));
        }
    }
    Ok(code)
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("plain data can be written")
}

fn notes_of(code: &Code) -> Vec<u8> {
    let mut previous = code.first_line;
    let stretch = |same: &[Position]| {
        let Position { line, end_line, column, end_column, is_implied } = same[0];
        let step = line.wrapping_sub(std::mem::replace(&mut previous, line));
        (same.len(), step as i32, end_line.wrapping_sub(line) as i32, column, end_column, is_implied)
    };
    encode(&(&code.docstring, code.positions.chunk_by(Position::eq).map(stretch).collect::<Vec<Stretch>>()))
}

fn seal(image: &[u8], companions: &[&[u8]]) -> Seal {
    let mut hasher = Xxh3Default::new();
    for part in [env!("COMPILER_HASH").as_bytes(), image].iter().chain(companions) {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.digest128().to_le_bytes()
}

impl Code {
    pub fn to_image(&self) -> Vec<u8> {
        let children: Vec<Vec<u8>> = self.children.iter().map(|child| child.code().to_image()).collect();
        let sizes: Vec<usize> = children.iter().map(Vec::len).collect();
        let mut image = encode(&(self, sizes, notes_of(self)));
        children.iter().for_each(|child| image.extend(child));
        image
    }

    /// `image` must be what this build's [`Code::to_image`] made.
    pub fn from_image(image: &'static [u8]) -> Child {
        Child(Form::Image(Rc::new(image.into()), 0..image.len()))
    }

    pub fn to_sealed_image(&self, companions: &[&[u8]]) -> Vec<u8> {
        let image = self.to_image();
        [&seal(&image, companions), &image[..]].concat()
    }

    /// `None` unless the image is intact, and was made by this compiler with these companions.
    pub fn from_sealed_image(sealed: Vec<u8>, companions: &[&[u8]]) -> Option<Child> {
        sealed.split_first_chunk().filter(|(given, image)| **given == seal(image, companions))?;
        let image = size_of::<Seal>()..sealed.len();
        Some(Child(Form::Image(Rc::new(sealed.into()), image)))
    }
}
