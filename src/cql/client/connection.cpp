#include "cql/client/connection.h"

#include "base/error.h"

namespace cqlferry::cql {
namespace {

constexpr Duration connect_timeout = 5s;
constexpr Duration handshake_timeout = 20s;

}  // namespace

Connection::Connection(Network& network, const ClusterConfig& config, int version, const Dial& dial, Owner& owner)
    : config_(config), version_(version), owner_(owner), link_(network.dial(dial, *this)) {}

void Connection::send(Opcode opcode, Bytes body, Limits limits, Callback callback) {
    if (free_.empty()) {
        free_.push_back(static_cast<int16_t>(slots_.size()));
        slots_.emplace_back();
    }
    const int16_t stream = free_.back();
    free_.pop_back();
    slots_[stream] = {std::move(callback), Clock::now(), limits};
    encoder_.add({.version = version_, .stream = stream, .opcode = opcode}, body);
    link_->flush();
}

void Connection::check(Moment now) {
    const auto overdue = [&](const Slot& slot) { return slot.callback && now - slot.sent_at > slot.limits.timeout; };
    if ((ip_.empty() && now - opened_at_ > connect_timeout) || std::ranges::any_of(slots_, overdue)) {
        close({.message = "it does not answer"});
    }
}

void Connection::close(const Breakdown& breakdown) {
    if (!std::exchange(link_, nullptr)) return;
    owner_.ended(*this, breakdown);
    for (Slot& slot : slots_) {
        if (slot.callback)
            std::exchange(slot.callback, nullptr)(Reply::failure(Outcome::disconnected, breakdown.message));
    }
}

void Connection::shake(Opcode opcode, Bytes body, Step next) {
    send(opcode, body, {.timeout = handshake_timeout}, [this, next](Reply&& reply) {
        using enum Breakdown::Cause;
        if (reply.ok()) {
            (this->*next)(reply);
        } else if (reply.error.code == ErrorCode::bad_credentials) {
            close({refusal, "the login was refused: " + reply.error.message});
        } else {
            close({reply.error.code == ErrorCode::protocol_error ? version : network, reply.error.message});
        }
    });
}

void Connection::connected(const std::string& ip, bool loopback) {
    ip_ = ip;
    lz4_ = config_.compression == Compression::lz4 || (config_.compression == Compression::automatic && !loopback);
    shake(Opcode::options, "", &Connection::on_supported);
}

void Connection::on_supported(const Reply& reply) {
    Supported supported = decode_supported(reply.body);
    extensions_ = Extensions::from(supported, config_.tls.enabled);
    lz4_ = lz4_ && std::ranges::contains(supported["COMPRESSION"], "lz4");
    std::map<std::string, std::string> options{{"CQL_VERSION", "3.0.0"}, {"DRIVER_NAME", "cqlferry"}};
    if (lz4_) options["COMPRESSION"] = "lz4";
    extensions_.ask_for(options);
    shake(Opcode::startup, encode_startup(options), &Connection::on_started);
}

void Connection::on_started(const Reply& reply) {
    const Framing framing{.frames = version_ >= 5, .lz4 = lz4_};
    encoder_.set_framing(framing);
    decoder_.set_framing(framing);
    if (reply.opcode == Opcode::authenticate && config_.user.empty() && config_.tls.cert_file.empty()) {
        close({Breakdown::Cause::refusal, "it wants a login: put the user in the URL, as in cql://USER@HOST"});
    } else if (reply.body.contains("DseAuthenticator")) {
        shake(Opcode::auth_response, encode_auth_response("PLAIN"), &Connection::on_login);
    } else {
        on_login(reply);
    }
}

void Connection::on_login(const Reply& reply) {
    if (reply.opcode == Opcode::authenticate || reply.opcode == Opcode::auth_challenge) {
        const std::string token = '\0' + config_.user + '\0' + config_.password;
        shake(Opcode::auth_response, encode_auth_response(token), &Connection::on_login);
    } else {
        shake(Opcode::register_events, encode_register({"TOPOLOGY_CHANGE"}), &Connection::on_registered);
    }
}

void Connection::on_registered(const Reply&) {
    shake(Opcode::query, encode_query(version_, "SELECT * FROM system.local", {}), &Connection::on_local);
}

void Connection::on_local(const Reply& reply) {
    const std::vector<Record> records = Record::all_of(decode_rows(reply.body));
    if (records.empty()) fail("its system.local table is empty");
    local_ = records[0];
    ready_ = true;
    owner_.ready(*this);
}

void Connection::received(Bytes bytes) {
    try {
        decoder_.feed(bytes, *this);
    } catch (const Error& error) {
        close({.message = error.what()});
    }
}

// Acknowledgements arrive a few at a time. While many are due, the server has enough to do, and reading them together
// saves most of the system calls on both ends.
Duration Connection::read_pause() const {
    return slots_.size() - free_.size() >= 32 && last_reply_size_ < 64 ? 500us : 0us;
}

bool Connection::is_awaited(int16_t stream) const {
    return stream >= 0 && stream < std::ssize(slots_) && slots_[stream].callback;
}

bool Connection::wants(const Header& header, size_t size) {
    last_reply_size_ = size;
    if (!is_awaited(header.stream) || size <= slots_[header.stream].limits.reply_size) return true;
    complete(header.stream,
             {.outcome = Outcome::too_large, .error = {.message = "the reply is too large"}, .size = size});
    return false;
}

void Connection::receive(const Header& header, std::string body) {
    if (!is_open()) return;
    if (header.opcode == Opcode::event) {
        owner_.cluster_changed();
        return;
    }
    Reply reply{.opcode = header.opcode};
    if (header.flags & (Header::traced | Header::has_warnings | Header::has_payload)) {
        Bytes rest = body;
        reply.tablet = take_preamble(header, rest)["tablets-routing-v1"];
        body.erase(0, body.size() - rest.size());
    }
    if (header.opcode == Opcode::error) {
        reply.error = decode_error(body);
        const bool limited = reply.error.code == extensions_.rate_limit_error;
        reply.outcome = limited ? Outcome::overloaded : outcome_of(reply.error.code);
    }
    // A server that cannot tell which request is at fault answers on stream 0, whoever is using it.
    if (!is_awaited(header.stream) || (ready_ && !reply.ok() && reply.error.code == ErrorCode::protocol_error)) {
        fail("it reports a protocol error: {}", reply.ok() ? "a reply to nothing" : reply.error.message);
    }
    reply.size = body.size();
    reply.body = std::move(body);
    complete(header.stream, std::move(reply));
}

void Connection::complete(int16_t stream, Reply&& reply) {
    Slot& slot = slots_[stream];
    reply.sent_at = slot.sent_at;
    heard_after_ = std::max(heard_after_, slot.sent_at);
    free_.push_back(stream);
    std::exchange(slot.callback, nullptr)(std::move(reply));
}

}  // namespace cqlferry::cql
