//! The module `termios`.

use minipy_core::containers::list::List;
use minipy_core::containers::tuple::to_tuple;
use minipy_core::objects::exception_types::Exc;
use minipy_core::objects::layout::plain;
use minipy_core::protocol::conversions::{exact_int, index};
use minipy_core::runtime::declare::ModuleDef;
use minipy_core::runtime::errors::{PyResult, type_error, unless_raised};
use minipy_core::runtime::values::{Tuple, pair};
use minipy_core::text::bytes::{Bytes, new_bytes};
use minipy_core::{constant, error, function};
use minipy_sys::control::Terminal;
use minipy_sys::numeric;
use rustix::termios::{tcdrain, tcgetwinsize, tcsetwinsize};
use tracewright::Value;

use crate::arguments::{Descriptor, Int};
use crate::system::descriptors::file;
use crate::system::retrying;
use crate::tables::{ErrorClass, constants, int, list_of};

const ERROR: ErrorClass = ErrorClass { module: "termios", name: "error", base: Exc::Exception };

pub(crate) const TERMIOS: ModuleDef = ModuleDef {
    name: "termios",
    members: &[
        constant!("error", || ERROR.class()),
        function!("tcgetattr(fd, /)", settings),
        function!("tcsetattr(fd, when, attributes, /)", configure),
        function!("tcgetwinsize(fd, /)", window_size),
        function!("tcsetwinsize(fd, winsize, /)", resize_window),
        function!("tcdrain(fd, /)", |Descriptor(fd)| call(|| tcdrain(file(fd)))),
        function!("tcflow(fd, action, /)", |Descriptor(fd), Int(action): Int| call(|| numeric::tcflow(
            fd, action
        ))),
        function!("tcflush(fd, queue, /)", |Descriptor(fd), Int(queue): Int| call(|| numeric::tcflush(
            fd, queue
        ))),
        function!("tcsendbreak(fd, duration, /)", |Descriptor(fd), Int(length): Int| {
            call(|| numeric::tcsendbreak(fd, length))
        }),
        constants! {
            B0 B50 B75 B110 B134 B150 B200 B300 B600 B1200 B1800 B2400 B4800 B9600 B19200 B38400 B57600 B115200 B230400
            B460800 B500000 B576000 B921600 B1000000 B1152000 B1500000 B2000000 B2500000 B3000000 B3500000 B4000000
            EXTA EXTB CBAUD CBAUDEX CIBAUD
            TCSANOW TCSADRAIN TCSAFLUSH TCIFLUSH TCOFLUSH TCIOFLUSH TCOOFF TCOON TCIOFF TCION
            IGNBRK BRKINT IGNPAR PARMRK INPCK ISTRIP INLCR IGNCR ICRNL IXON IXANY IXOFF IMAXBEL IUTF8
            OPOST OLCUC ONLCR OCRNL ONOCR ONLRET OFILL OFDEL NLDLY NL0 NL1 CRDLY CR0 CR1 CR2 CR3 TABDLY TAB0 TAB1 TAB2
            TAB3 XTABS BSDLY BS0 BS1 VTDLY VT0 VT1 FFDLY FF0 FF1
            CSIZE CS5 CS6 CS7 CS8 CSTOPB CREAD PARENB PARODD HUPCL CLOCAL CRTSCTS
            ISIG ICANON ECHO ECHOE ECHOK ECHONL ECHOCTL ECHOPRT ECHOKE FLUSHO NOFLSH TOSTOP PENDIN IEXTEN EXTPROC
            NCCS VINTR VQUIT VERASE VKILL VEOF VTIME VMIN VSWTC VSTART VSTOP VSUSP VEOL VREPRINT VDISCARD VWERASE VLNEXT
            VEOL2 FIOASYNC FIOCLEX FIONBIO FIONCLEX FIONREAD
            TCFLSH TCGETA TCGETS TCSBRK TCSBRKP TCSETA TCSETAF TCSETAW TCSETS TCSETSF TCSETSW TCXONC
            TIOCCONS TIOCEXCL TIOCGETD TIOCGICOUNT TIOCGLCKTRMIOS TIOCGPGRP TIOCGSERIAL TIOCGSOFTCAR TIOCGWINSZ TIOCINQ
            TIOCLINUX TIOCMBIC TIOCMBIS TIOCMGET TIOCMIWAIT TIOCMSET TIOCNOTTY TIOCNXCL TIOCOUTQ TIOCPKT TIOCSCTTY
            TIOCSERCONFIG TIOCSERGETLSR TIOCSERGETMULTI TIOCSERGSTRUCT TIOCSERGWILD TIOCSERSETMULTI TIOCSERSWILD
            TIOCSETD TIOCSLCKTRMIOS TIOCSPGRP TIOCSSERIAL TIOCSSOFTCAR TIOCSTI TIOCSWINSZ
            TIOCM_CAR TIOCM_CD TIOCM_CTS TIOCM_DSR TIOCM_DTR TIOCM_LE TIOCM_RI TIOCM_RNG TIOCM_RTS TIOCM_SR TIOCM_ST;
            IUCLC = 0o1000, XCASE = 4, VSWTCH = libc::VSWTC, NCC = 8, __POSIX_VDISABLE = libc::_POSIX_VDISABLE,
            CEOL = 0, CEOF = control(b'D'), CEOT = control(b'D'), CERASE = control(b'?'), CINTR = control(b'C'),
            CDSUSP = control(b'Y'), CFLUSH = control(b'O'), CKILL = control(b'U'), CLNEXT = control(b'V'),
            CQUIT = control(b'\\'), CRPRNT = control(b'R'), CSTART = control(b'Q'), CSTOP = control(b'S'),
            CSUSP = control(b'Z'), CWERASE = control(b'W'),
            N_TTY = 0, N_SLIP = 1, N_MOUSE = 2, N_PPP = 3, N_STRIP = 4, IOCSIZE_SHIFT = 16, IOCSIZE_MASK = 0x3FFF << 16,
            TIOCPKT_DATA = 0, TIOCPKT_FLUSHREAD = 1, TIOCPKT_FLUSHWRITE = 2, TIOCPKT_STOP = 4, TIOCPKT_START = 8,
            TIOCPKT_NOSTOP = 16, TIOCPKT_DOSTOP = 32, TIOCSER_TEMT = 1,
        },
    ],
};

/// What a key gives with Ctrl.
const fn control(key: u8) -> u8 {
    key ^ 0x40
}

fn call<T, E: Into<std::io::Error>>(call: impl FnMut() -> Result<T, E> + Send) -> PyResult<T> {
    ERROR.instead(retrying(call))
}

fn settings(Descriptor(number): Descriptor) -> PyResult {
    let terminal = call(|| Terminal::of(number))?;
    let libc::termios { c_iflag, c_oflag, c_cflag, c_lflag, c_cc, .. } = terminal.0;
    // Where input is not by lines, these two are numbers.
    let is_number = |position| c_lflag & libc::ICANON == 0 && matches!(position, libc::VMIN | libc::VTIME);
    let characters = c_cc.into_iter().enumerate();
    let characters =
        characters.map(|(position, byte)| if is_number(position) { int(byte) } else { new_bytes(&[byte]) });
    let words = [c_iflag, c_oflag, c_cflag, c_lflag].into_iter().chain(terminal.speeds());
    Ok(list_of(words.map(int).chain([list_of(characters)])))
}

fn list_of_length(value: Value, length: usize) -> Option<Tuple> {
    plain(value).downcast::<List>().filter(|list| list.len() == length).map(|list| list.to_tuple())
}

fn configure(Descriptor(number): Descriptor, Int(when): Int, attributes: Value) -> PyResult<()> {
    let attributes = list_of_length(attributes, 7)
        .ok_or_else(|| type_error("tcsetattr, arg 3: must be 7 element list"))?;
    let mut terminal = call(|| Terminal::of(number))?;
    let word = |position| index(attributes.get(position)).map(|word| word as u32);
    let it = &mut terminal.0;
    (it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag) = (word(0)?, word(1)?, word(2)?, word(3)?);
    let (input, output) = (word(4)?, word(5)?);
    let characters = list_of_length(attributes.get(6), libc::NCCS)
        .ok_or_else(|| error!(TypeError, "tcsetattr: attributes[6] must be {} element list", libc::NCCS))?;
    for (place, character) in it.c_cc.iter_mut().zip(characters.iter()) {
        *place = match (plain(character).downcast::<Bytes>(), exact_int(character)) {
            (Some(bytes), _) if bytes.data.len() == 1 => bytes.data.byte(0),
            (_, Some(code)) => index(code)? as u8,
            _ => {
                return Err(type_error(
                    "tcsetattr: elements of attributes must be bytes objects of length 1 or integers",
                ));
            }
        };
    }
    call(|| terminal.set_speeds(input, output).and_then(|()| terminal.apply(number, when)))
}

fn window_size(Descriptor(number): Descriptor) -> PyResult {
    call(|| tcgetwinsize(file(number))).map(|size| pair(int(size.ws_row), int(size.ws_col)))
}

fn resize_window(Descriptor(number): Descriptor, size: Value) -> PyResult<()> {
    let size = unless_raised(Exc::TypeError, to_tuple(size))?.filter(|size| size.len() == 2);
    let size = size.ok_or_else(|| type_error("tcsetwinsize, arg 2: must be a two-item sequence"))?;
    let side = |position| {
        u16::try_from(index(size.get(position))?)
            .map_err(|_| error!(OverflowError, "winsize value(s) out of range."))
    };
    let (ws_row, ws_col) = (side(0)?, side(1)?);
    call(|| {
        tcsetwinsize(file(number), rustix::termios::Winsize { ws_row, ws_col, ..tcgetwinsize(file(number))? })
    })
}
