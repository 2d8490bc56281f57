<?php

declare(strict_types=1);

namespace Bida\Laravel\Rules;

use Bida\Contracts\Verifications;
use Bida\Error\Expired;
use Bida\Error\InvalidRequest;
use Bida\Error\WrongCode;
use Bida\Key;
use Illuminate\Container\Container;
use Illuminate\Contracts\Validation\ImplicitRule;
use Illuminate\Contracts\Validation\ValidatorAwareRule;
use Illuminate\Support\Arr;
use Illuminate\Validation\Validator;

/**
 * Passes if the field has the login code that was sent to the recipient in another field.
 *
 * A check uses the code up, so it is made last, and only if the rest of the form is valid. The rule is
 * implicit, because Laravel would otherwise skip it for a request that leaves the code out.
 */
final class VerificationCode implements ImplicitRule, ValidatorAwareRule
{
    private const WRONG = ['en' => 'The code is wrong.', 'zh' => '验证码错误。'];
    private const EXPIRED = ['en' => 'The code has expired. Ask for a new one.', 'zh' => '验证码已失效，请重新获取。'];

    private Validator $validator;

    /** @var \WeakMap<Validator, string> A validator may run twice, and then repeats its check. */
    private \WeakMap $keys;

    /** @param string $field It has the phone number or the e-mail address. */
    public function __construct(private readonly string $field = 'phone', private readonly string $purpose = 'login')
    {
        $this->keys = new \WeakMap();
    }

    public function setValidator(mixed $validator): static
    {
        $this->validator = $validator;
        return $this;
    }

    public function passes(mixed $attribute, mixed $value): bool
    {
        $to = Arr::get($this->validator->getData(), $this->field);
        if (!self::isTyped($to) || !self::isTyped($value)) {
            return false;
        }

        $this->validator->after(function (Validator $validator) use ($attribute, $to, $value): void {
            $fault = $validator->errors()->isEmpty() ? $this->check($validator, (string) $to, $value) : null;
            if ($fault !== null) {
                $validator->errors()->add($attribute, $this->translate($fault));
            }
        });
        return true;
    }

    public function message(): string
    {
        return $this->translate(self::WRONG);
    }

    /** @return array<string, string>|null The fault, in each language. */
    private function check(Validator $validator, string $to, string|int $code): ?array
    {
        $key = $this->keys[$validator] ??= Key::make();

        try {
            Container::getInstance()->make(Verifications::class)->check($to, $code, purpose: $this->purpose, key: $key);
            return null;
        } catch (WrongCode | InvalidRequest) {
            return self::WRONG;
        } catch (Expired) {
            return self::EXPIRED;
        }
    }

    private static function isTyped(mixed $value): bool
    {
        return is_int($value) || (is_string($value) && $value !== '' && mb_check_encoding($value));
    }

    /** @param array<string, string> $texts The application's own translation of the English one comes first. */
    private function translate(array $texts): string
    {
        $translator = $this->validator->getTranslator();
        $own = $translator->get($texts['en']);

        return $own === $texts['en'] && str_starts_with($translator->getLocale(), 'zh') ? $texts['zh'] : $own;
    }
}
