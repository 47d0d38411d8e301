//! Reading and writing through descriptors, and copying between them.

use std::io::{IoSlice, IoSliceMut};

use minipy_core::protocol::conversions::{index, length};
use minipy_core::runtime::declare::Member;
use minipy_core::runtime::errors::{PyResult, value_error};
use minipy_core::runtime::resources::Subject;
use rustix::io::{Errno, ReadWriteFlags};
use rustix::pipe::SpliceFlags;
use tracewright::{Gc, Str, Value};

use crate::arguments::{Int, given};
use crate::payload::{MOST, PORTION, fill, gathered, outgoing, room_for, scatter, to_bytes};
use crate::posix::descriptors::examined;
use crate::system::descriptors::{file, is_blocking, read_onto, status_of};
use crate::system::{checked, retrying};
use crate::tables::looking;

pub(super) const MEMBERS: &[Member] = &[
    looking!("read(fd, length, /)", |Int(fd): Int, length| to_bytes(&read(fd, count_in(length)?)?.0)),
    looking!("readinto(fd, buffer, /)", |Int(fd): Int, buffer| fill(buffer, |room| read(fd, room))),
    looking!("readv(fd, buffers, /)", |Int(fd): Int, buffers| scatter(sequence(buffers)?, |room| read(
        fd, room
    ))),
    looking!("pread(fd, length, offset, /)", read_at),
    looking!("preadv(fd, buffers, offset, flags=, /)", scatter_at),
    looking!("write(fd, data, /)", |Int(fd): Int, data| write(fd, offered(fd, data)?.as_bytes())),
    looking!("writev(fd, buffers, /)", |Int(fd): Int, buffers| write(
        fd,
        &gathered(sequence(buffers)?, MOST)?
    )),
    looking!("pwrite(fd, buffer, offset, /)", write_at),
    looking!("pwritev(fd, buffers, offset, flags=, /)", gather_at),
    looking!("sendfile(out_fd, in_fd, offset, count)", send_file),
    looking!("copy_file_range(src, dst, count, offset_src=, offset_dst=)", copy_range),
    looking!("splice(src, dst, count, offset_src=, offset_dst=, flags=)", splice),
];

fn count_in(length: i64) -> PyResult<usize> {
    checked(usize::try_from(length).map_err(|_| Errno::INVAL))
}

/// Refuses a mere iterable.
fn sequence(buffers: Value) -> PyResult {
    length(buffers).and(Ok(buffers))
}

fn read(number: i32, length: usize) -> PyResult<(Vec<u8>, usize)> {
    Subject::of(number.into()).before_reading()?;
    let mut data = Vec::new();
    read_onto(number.into(), &mut data, length.min(MOST)).map(|count| (data, count))
}

fn read_at(Int(number): Int, length: i64, offset: i64) -> PyResult {
    let (mut room, file) = (room_for(count_in(length)?)?, file(examined(number)));
    retrying(|| rustix::io::pread(file, rustix::buffer::spare_capacity(&mut room), offset as u64))?;
    to_bytes(&room)
}

fn scatter_at(Int(number): Int, buffers: Value, offset: i64, Int(flags): Int) -> PyResult<usize> {
    let (file, flags) = (file(examined(number)), ReadWriteFlags::from_bits_retain(flags as u32));
    scatter(sequence(buffers)?, |length| {
        let mut data = room_for(length)?;
        data.resize(length.min(MOST), 0);
        let count =
            retrying(|| rustix::io::preadv2(file, &mut [IoSliceMut::new(&mut data)], offset as u64, flags))?;
        data.truncate(count);
        Ok((data, count))
    })
}

/// As much of the data as is worth offering.
fn offered(number: i32, data: Value) -> PyResult<Gc<Str>> {
    let is_pipe =
        || status_of(number.into()).is_ok_and(|status| status.st_mode & libc::S_IFMT == libc::S_IFIFO);
    outgoing(data, || if is_blocking(number) == Ok(false) && is_pipe() { PORTION } else { MOST })
}

fn write(number: i32, data: &[u8]) -> PyResult<usize> {
    Subject::of(number.into()).before_writing()?;
    retrying(|| rustix::io::write(file(number), data))
}

fn write_at(Int(number): Int, data: Value, offset: i64) -> PyResult<usize> {
    let data = outgoing(data, || MOST)?;
    Subject::of(number.into()).before_writing()?;
    let data = data.as_bytes();
    retrying(|| rustix::io::pwrite(file(number), data, offset as u64))
}

fn gather_at(Int(number): Int, buffers: Value, offset: i64, Int(flags): Int) -> PyResult<usize> {
    let (data, flags) = (gathered(sequence(buffers)?, MOST)?, ReadWriteFlags::from_bits_retain(flags as u32));
    Subject::of(number.into()).before_writing()?;
    retrying(|| rustix::io::pwritev2(file(number), &[IoSlice::new(&data)], offset as u64, flags))
}

fn offset_in(value: Value) -> PyResult<Option<u64>> {
    given(value).map(|offset| Ok(index(offset)? as u64)).transpose()
}

/// Releases what a copy could observe or wait for, and checks its count.
fn before_copying(source: i32, target: i32, count: i64) -> PyResult<usize> {
    let count = usize::try_from(count).map_err(|_| value_error("negative value not allowed"))?;
    Subject::of(source.into()).before_reading()?;
    Subject::of(target.into()).before_writing().and(Ok(count))
}

fn send_file(Int(target): Int, Int(source): Int, offset: Value, count: i64) -> PyResult<usize> {
    let (mut offset, count) = (offset_in(offset)?, count_in(count)?);
    before_copying(source, target, 0)?;
    retrying(|| rustix::fs::sendfile(file(target), file(source), offset.as_mut(), count))
}

fn copy_range(Int(source): Int, Int(target): Int, count: i64, from: Value, to: Value) -> PyResult<usize> {
    let (mut from, mut to, count) =
        (offset_in(from)?, offset_in(to)?, before_copying(source, target, count)?);
    retrying(|| rustix::fs::copy_file_range(file(source), from.as_mut(), file(target), to.as_mut(), count))
}

fn splice(
    Int(source): Int,
    Int(target): Int,
    count: i64,
    from: Value,
    to: Value,
    Int(flags): Int,
) -> PyResult<usize> {
    let (mut from, mut to, count) =
        (offset_in(from)?, offset_in(to)?, before_copying(source, target, count)?);
    let flags = SpliceFlags::from_bits_retain(flags as u32);
    retrying(|| rustix::pipe::splice(file(source), from.as_mut(), file(target), to.as_mut(), count, flags))
}
